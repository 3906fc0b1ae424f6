/* What a flame graph shows of a query: its widest frames, and the top of its table. */
#pragma once

#include "query/export/stack_tree.h"
#include "query/judge/judge.h"

struct flame_frame {
	uint32_t parent, name; /* both NO_ID at the root */
};

struct flame_row {
	uint32_t name;
	const struct weight *weights; /* one for each run */
	double rank;
};

struct flame {
	struct query *query;
	struct frame_names *names;

	/* Depth first from the root, and siblings in the order of their names. */
	VEC(struct flame_frame) frames;
	/* For each frame, one for each run. `total` includes what was left out below the frame. */
	struct weight *self, *total;
	struct family frame_family;
	bool is_levelled; /* see levelling.h */
	size_t frames_left_out;
	double widest_left_out; /* as a percentage of its side's graph */

	VEC(struct flame_row)
	rows; /* the greatest change first; with one side, the greatest cost */
	struct family row_family;
	size_t rows_left_out;
};

struct flame *flame_build(struct query *query, bool by_line, enum stack_value value);
