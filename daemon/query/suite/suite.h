/* A comparison of recordings with benchmarks. Each gets a verdict, and they share the false alarms.
 */
#pragma once

#include "query/judge/gate.h"

enum benchmark_presence {
	BENCHMARK_COMPARED,
	BENCHMARK_ADDED,
	BENCHMARK_REMOVED,
};

struct benchmark {
	const char *name;
	enum benchmark_presence presence;
	bool is_in_time;
	double old, new; /* the cost of a unit; NAN on a side that lacks the benchmark */
	/* The rest is only of one that is compared. */
	enum outcome outcome;
	bool is_in_doubt; /* more runs could settle its gate or verdict, or confirm a change */
	uint32_t runs;	  /* on the side that has fewest */
	double rates[2];  /* of a load, in requests a second; otherwise 0 */
	struct gate gate; /* without its rows and its reason */
	const struct query_request *request; /* opens a query of it alone */
};

struct suite {
	VEC(struct benchmark) benchmarks; /* in the order in which they ran */
	size_t compared;
};

/*
 * As query_open(). But a comparison of recordings with benchmarks gets a `suite`, and unless the
 * request selects one, it is about the benchmark that fares worst.
 */
struct error *suite_open_query(struct pool *pool, const struct query_request *request,
			       struct warnings *warnings, struct query **out);
/* How many of the benchmarks that are compared have this outcome. */
size_t suite_count(const struct suite *suite, enum outcome outcome);
/* Makes the gate of the worst benchmark say what any of them could have missed. */
void suite_widen_gate(const struct suite *suite, struct gate *gate);
