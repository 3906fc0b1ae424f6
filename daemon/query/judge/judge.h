/*
 * The one judge behind every `significant`. It compares each later side of a query with the first.
 * `weights` has one for each run of the query.
 */
#pragma once

#include "query/judge/noise.h"
#include "query/query.h"

/* Comparisons that are shown together, such as a table's rows, and share one rate of false alarms.
 */
struct family {
	const struct query *query;
	struct row_set *sets;	  /* by side */
	double sampling_critical; /* for intervals that rest on sampling error alone */
};

/* `rows` has the weights of `count` rows. `with_total`: their total is shown too, and is no row. */
struct family family_of(const struct query *query, const struct weight *rows, size_t count,
			bool with_total);

/* The same family, for a fork of its query. */
struct family family_fork(const struct query *query, const struct family *frozen);

/* These two find nothing significant where the sides differ in their unit. */
struct estimate judge_row(const struct family *family, uint32_t side, const struct weight *weights);
struct estimate judge_total(const struct family *family, uint32_t side,
			    const struct weight *weights);

struct interval {
	double low, high;
};

/* It holds the change as measured. With one run a side, it is of sampling error alone. */
struct interval judge_interval(const struct family *family, uint32_t side,
			       const struct weight *weights, struct estimate estimate);

/* What growth is a percentage of: the old total. Waits may have been none, so elapsed time then. */
double judge_base(const struct query *query);

/* Whether every comparison rests on the spread between runs. */
bool judge_has_runs(const struct query *query);

static inline const struct noise *judge_noise(const struct query *query, uint32_t side)
{
	return query->sides[side].noise;
}

static inline bool is_growth(struct estimate estimate)
{
	return estimate.significant && estimate.change > 0;
}
