/* The binaries that a recording maps, as it describes them. */
#pragma once

#include "base/interner.h"
#include "perfdata/change.h"
#include "symbols/find/claim.h"

#define ANONYMOUS_PATH "//anon"
#define JIT_MAP_PATH "/tmp/perf-%d.map"

/* For addresses that nothing maps. */
enum {
	DSO_UNKNOWN,
	DSO_UNKNOWN_KERNEL
};

struct dso {
	const char *name; /* as perf prints it */
	struct code_description code;
	/* For a runtime's code in a tree that `compare` made: that folder, with a slash. Else NULL.
	 */
	const char *tree;
	bool in_kernel;
	/* The whole mapping is one function, called `name`. A BPF program is an example. */
	bool is_one_function;
	/* The file offsets whose code was moved to anonymous memory; both 0 if there are none. */
	uint64_t moved_from, moved_until;
};

static inline bool dso_was_moved_at(const struct dso *dso, uint64_t offset)
{
	return offset >= dso->moved_from && offset < dso->moved_until;
}

/* Whether its code is a runtime's, be it in memory or in a file that `perf inject --jit` made. */
static inline bool dso_is_jit(const struct dso *dso)
{
	return dso->code.kind == CODE_JIT || dso->code.is_injected;
}

/* Whether it is a program or a library, which has builds and can be renamed. */
static inline bool dso_is_program(const struct dso *dso)
{
	return dso->code.kind == CODE_FILE ||
	       (dso->code.kind == CODE_DESCRIBED && *dso->name != '[');
}

/* Whether it is the program or the main library of Python, node or a JVM, wherever installed. */
bool dso_name_is_runtime(const char *name);
/* Whether no file is behind a user mapping; and whether it is also executable. */
bool dso_has_no_file(const struct change *map);
bool dso_is_generated_code(const struct change *map);
/* Whether the path is that of a jitted-PID-NUMBER.so. `pid` and `number` can be NULL. */
bool dso_is_injected(const char *path, uint64_t *pid, uint64_t *number);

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
/* Adds the header's build-ids and tree, once every mapping is in. */
void dso_table_finish(struct dso_table *table, const struct header *header);
