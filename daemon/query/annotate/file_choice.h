/* Which recorded source file a user means. */
#pragma once

#include "query/query.h"

struct file_choice {
	uint32_t file; /* pair id; NO_ID if no side has samples in it */
	/* The side whose path for the file fits the name best; of equals, the last. */
	uint32_t side;
	bool by_suffix;
	/*
	 * The editor's buffer, or else the text of the named file. It is set only with `by_suffix`.
	 */
	const struct source_text *local_text;
};

/* `name` is an absolute path, or the end of a recorded one. `buffer` can be NULL. */
struct error *file_choose(struct query *query, const char *name, const struct source_text *buffer,
			  struct file_choice *out);
