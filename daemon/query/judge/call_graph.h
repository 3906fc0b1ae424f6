/* What each function, and each call of one function by another, costs in a query's runs. */
#pragma once

#include "query/query.h"

/* All weights have one for each run. A stack counts once, however often it holds the thing. */
struct call_edge {
	uint32_t caller, callee; /* pair ids; the caller is NO_ID at the root of a stack */
	struct weight *weights;
};

struct call_graph {
	const struct query *query;
	VEC(struct call_edge) edges;
	/* A function, one that it inlines and that stays folded, and the part of `self` in that. */
	VEC(struct call_edge) inlined;
	struct weight *self, *inclusive; /* by function */
};

/* The query must have stacks. */
struct call_graph *call_graph_build(struct query *query);
