/* What an answer must admit: what was lost, cut, stale or guessed. */
#pragma once

#include "base/vec.h"

struct warning {
	const char *code;    /* stable, such as "stale-binary" */
	const char *message; /* the fact, then the mend */
};

/* Start one as {.pool = pool}. */
struct warnings {
	struct pool *pool;
	VEC(struct warning) list;
};

/* `code` is a literal. A warning that is already there is not added again. */
void warnings_add(struct warnings *warnings, const char *code, const char *format, ...)
	PRINTF_LIKE(3);
