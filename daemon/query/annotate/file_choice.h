/* Which recorded source file a user means. */
#pragma once

#include "query/query.h"

struct file_choice {
	uint32_t file; /* pair id; NO_ID if no side has samples in it */
	uint32_t side; /* the last one whose path fits best */
	bool by_suffix;
	/* What the user has under that name: the buffer, else the file. Only if `by_suffix`. */
	const struct source_text *local_text;
};

/* `name` is an absolute path, or the end of a recorded one. `buffer` can be NULL. */
struct error *file_choose(struct query *query, const char *name, const struct source_text *buffer,
			  struct file_choice *out);
