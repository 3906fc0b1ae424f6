/* The binaries that a recording maps, as it describes them. */
#pragma once

#include "base/interner.h"
#include "perfdata/change.h"
#include "symbols/find/claim.h"

/* For addresses that nothing maps. */
enum {
	DSO_UNKNOWN,
	DSO_UNKNOWN_KERNEL
};

struct dso {
	const char *name; /* as perf prints it */
	struct code_description code;
	bool in_kernel;
	/* The whole mapping is one function, called `name`. A BPF program is an example. */
	bool is_one_function;
};

struct dso_table {
	struct pool *pool;
	VEC(struct dso) list;
	struct interner paths;
	struct idmap jit_of_pid;
	/* Dso ids, by a hash of everything that identifies a dso except the inode's generation. */
	struct idmap by_identity;
};

void dso_table_init(struct dso_table *table, struct pool *pool);
/* The dso that a mapping maps, and the frame offset of its first byte (see claim.h). */
uint32_t dso_table_add(struct dso_table *table, const struct change *map, uint64_t *first_offset);
void dso_table_note_exit(struct dso_table *table, uint32_t pid);
/* Adds the header's build-ids, once every mapping is in. */
void dso_table_finish(struct dso_table *table, const struct header *header);
