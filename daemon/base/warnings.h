/* What an answer must admit: what was lost, cut, stale or guessed. */
#pragma once

#include "base/vec.h"

struct warning {
	const char *code;    /* stable, such as "stale-binary" */
	const char *message; /* the fact, then the mend */
	/* It affects `share` percent of this recording. NULL if that is not known. */
	const char *recording;
	double share;
	bool is_ordinary; /* healthy recordings have as much of it */
	bool is_minor;	  /* too little is affected for the answer to change */
};

/* Start one as {.pool = pool}. */
struct warnings {
	struct pool *pool;
	VEC(struct warning) list;
};

/* `code` is a literal. A warning that is already there is not added again. */
void warnings_add(struct warnings *warnings, const char *code, const char *format, ...)
	PRINTF_LIKE(3);
/* The same for one that affects a known percentage of a recording. The result is good until the
 * next warning is added. */
struct warning *warnings_add_share(struct warnings *warnings, const char *code,
				   const char *recording, double share, const char *format, ...)
	PRINTF_LIKE(5);
/* Copies a warning of another list, unless it is there already. Returns its place in this one. */
size_t warnings_take_over(struct warnings *warnings, const struct warning *warning);
/* Makes the list a copy of another. */
void warnings_replace(struct warnings *warnings, const struct warnings *model);
/* What all warnings of a code affect together, in the recording where that is most. */
double warnings_code_share(const struct warnings *warnings, const char *code);
/* Marks the warnings of a code as minor, if their shares are known and together are small. Ordinary
 * ones are minor, and do not count towards the others. */
void warnings_mark_if_minor(struct warnings *warnings, const char *code);
