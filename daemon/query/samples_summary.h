/* Sums over the samples of a run that depend on no filter, and so are kept for all its queries. */
#pragma once

#include "query/memo.h"
#include "query/query.h"

/* Starts the key of what depends only on these samples of the run. */
struct memo_key samples_key(struct pool *pool, const struct run *run,
			    const struct event_samples *samples);

/* The periods of all the run's samples. They last as long as the pool. */
struct run_periods {
	const uint64_t *by_dso, *by_task;
};

const struct run_periods *run_periods_of(struct pool *pool, const struct run *run);

/* Adds the samples within a range of time to the run's weights. */
void run_weigh_range(struct pool *pool, struct run *run, struct time_range range);
