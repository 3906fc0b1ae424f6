/* The member `benchmarks` of a reply. */
#pragma once

#include "query/suite/suite.h"
#include "server/rpc/method.h"

/* Adds members to the object of a benchmark. */
typedef struct error *benchmark_detail(struct call *call, const struct benchmark *benchmark);

/* Nothing unless the query has a suite. `detail` can be NULL. */
struct error *reply_benchmarks(struct call *call, const struct query *query,
			       benchmark_detail *detail);
