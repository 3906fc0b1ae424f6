/* What became of a function between the first side of a query and a later one. */
#pragma once

#include "query/explain/edits.h"

enum code_change {
	CODE_CHANGE_UNKNOWN,
	CODE_SAME,
	CODE_RECOMPILED, /* the same source, and other machine code */
	CODE_EDITED,
};

struct code_changes {
	struct edits edits;
};

struct code_changes *code_changes_create(struct query *query, uint32_t side);
/* `function` is a pair id. The first call for one decodes its code, and reads its source file. */
enum code_change code_change_of(struct code_changes *changes, uint32_t function);
/* "edited", "recompiled", "same", or NULL. */
const char *code_change_name(enum code_change change);

enum machine_code {
	MACHINE_CODE_INLINED, /* or not sampled: a side has no body of its own to compare */
	MACHINE_CODE_MISSING,
	MACHINE_CODE_SAME,
	MACHINE_CODE_DIFFERS,
};

/* Of all the function's parts and clones, wherever they were linked. */
enum machine_code machine_code_compare(const struct query *query, uint32_t side, uint32_t function);
/* The same for any two members of a function pair. */
enum machine_code machine_code_of(const struct function_member *old,
				  const struct function_member *new);
