/* Sets the growth of each function against the cost that its callers and callees gave up. */
#pragma once

#include "query/judge/call_graph.h"
#include "query/judge/judge.h"

/* The parts of a function's growth that only moved to it. */
struct moved_to_function {
	double own, inclusive;
};

/* One for each function of the graph's query, which has the same runs as the family's. */
const struct moved_to_function *caller_balance_settle(struct pool *pool,
						      const struct call_graph *graph,
						      const struct family *family, uint32_t side);
