/* Which benchmark a query is about, and which recordings have it. */
#pragma once

#include "query/query.h"

/* Whether the request leaves it to perfq what a side's work is, and which times count. */
bool benchmark_choice_is_open(const struct query_request *request);
/* A copy of the request with sides of its own, in which every side selects the benchmark. */
struct query_request *benchmark_select(struct pool *pool, const struct query_request *request,
				       const char *name);
/* Replaces query->request by one with only the runs that have the selected benchmark, if any. */
struct error *benchmark_choose_runs(struct query *query);
