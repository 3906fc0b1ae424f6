/* A recording's mappings, forks and names, while they wait to be applied to its history. */
#pragma once

#include "profile/history.h"

struct ordered_change {
	struct instant when;
	size_t position; /* decides between equal instants */
	struct change *change;
};

typedef VEC(struct ordered_change) change_list;

/*
 * jit_code.c: gives each process's generated code its jitdump, and adds a mapping for each piece of
 * code in that. The list need not be sorted. `symfs` can be NULL.
 */
void changes_add_jit_code(struct pool *pool, const struct header *header, const char *symfs,
			  uint64_t times_hash, change_list *changes);
/*
 * moved_text.c: turns anonymous memory that has taken the place of a file's code back into a
 * mapping of that file. The list must be sorted.
 */
void changes_infer_moved_text(struct pool *pool, const change_list *changes);
