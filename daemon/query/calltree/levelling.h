/*
 * Pairs the call paths of builds that differ in a frame: a function that was put in, taken out or
 * turned into a tail call. One side then has the short path `a;c`, and another the long `a;b;c`.
 * The short path gets the frames that it lacks. Where that would be a guess, because several long
 * paths fit or both sides have the short one, the long paths lose their frames instead.
 * No function's own cost changes, and nor does the total of `a`.
 */
#pragma once

#include "query/query.h"

enum levelling_mode {
	LEVEL_BY_ADDING, /* frames are never taken out, as a list of callers must have them all */
	LEVEL_FULLY,
};

/* What levelling did to one node, on one side. */
struct levelled_cell {
	uint64_t inferred; /* the part of its period that was recorded without this frame */
	uint64_t lifted;   /* the part that was recorded under further frames */
	uint32_t through;  /* with `lifted`: the label of the frame that called most of that part */
};

struct levelling {
	struct levelled_cell *cells; /* for each node, one for each side */
	bool *relinked; /* by node: some of its stacks were recorded with other callers */
};

/*
 * `ends` has the result of stack_merge_run() for each run. Rewrites them and the frozen `trie`.
 * Returns NULL, and changes nothing, if the sides are one build or no path needs it.
 */
const struct levelling *levelling_apply(const struct query *query, enum levelling_mode mode,
					struct trie *trie, uint32_t *const *ends);
