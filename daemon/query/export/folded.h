/* Folded stacks: `main;run;work 12`, with one number for each side. */
#pragma once

#include "base/buffer.h"
#include "query/export/stack_tree.h"

struct folded_request {
	bool by_line;
	enum stack_value value;
	size_t offset, limit; /* in lines */
	size_t full_bytes;    /* no line is added to a page of this size */
};

struct folded_page {
	size_t lines, all_lines;
};

/* Adds the lines that are asked for, in the order of their frames. */
struct folded_page folded_write(struct query *query, struct folded_request request,
				struct buffer *out);
