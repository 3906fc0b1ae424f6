/* Folded stacks: `main;run;work 12`, with one number for each side. */
#pragma once

#include "base/buffer.h"
#include "query/export/stack_tree.h"

struct folded_request {
	bool by_line;
	enum stack_value value;
	size_t offset, limit; /* in lines */
};

/* Adds the lines that are asked for, in the order of their frames. Returns how many there are. */
size_t folded_write(struct query *query, struct folded_request request, struct buffer *out);
