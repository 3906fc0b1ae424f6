/* Folded stacks: `main;run;work 12`, with one number for each side. */
#pragma once

#include "base/buffer.h"
#include "query/export/stack_tree.h"

struct folded_request {
	bool by_line;
	enum stack_value value;
	size_t offset, limit; /* in lines */
	/* The same for all pages of one export, whose stacks are then listed once. 0 for none. */
	uint64_t series;
};

struct folded_page {
	size_t lines, all_lines;
};

/* Adds the lines that are asked for, in the order of their frames. A large page ends sooner. */
struct folded_page folded_write(struct query *query, struct folded_request request,
				struct buffer *out);
