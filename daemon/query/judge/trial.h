/* The runs of an old and a new side, and the test of one figure that each run has. */
#pragma once

#include "base/pool.h"
#include "query/weight.h"

enum {
	OLD,
	NEW
};

struct trial_run {
	uint32_t column;     /* its place among the weights of a row */
	double work;	     /* what its costs are divided by; 1 for the cost of a run */
	double usual_period; /* of a sample, for a row that has none */
};

struct trial_side {
	struct trial_run *runs;
	uint32_t count;
};

enum run_order {
	ORDER_MIXED,
	ORDER_IN_TURN,	 /* the sides' runs with one number were recorded one after the other */
	ORDER_IN_BLOCKS, /* one side was finished before the other began */
};

struct trial {
	struct trial_side sides[2];
	enum run_order order;
	bool follows_speed; /* a slower machine gives more of the event, as with time and cycles */
	bool is_of_waits;
	bool has_kernel_samples;
	/* If the runs' totals were measured, and samples only divide them: how many there are. */
	uint64_t dividing_samples;
	uint32_t looks; /* how often the user will ask, as runs are added; at least 1 */
};

static inline double trial_cost(const struct trial_run *run, const struct weight *weights)
{
	return (double)weights[run->column].period / run->work;
}

/* Of the spread between runs. 0 with one run a side. */
uint32_t trial_degrees(const struct trial *trial);
/*
 * The variance of the difference of the sides' means, from how far each run lies from what is
 * expected of it. It needs degrees of freedom.
 */
double trial_variance(const struct trial *trial,
		      double (*residual)(const void *context, int side, uint32_t run),
		      const void *context);

/* The logarithm of the new mean over the old, with its standard error. */
struct log_ratio {
	double value, error;
	uint32_t degrees;
	bool is_of_faster_halves;
};

/*
 * For a figure that the machine's speed moves. `values` has one for each run of each side, and
 * both means are above 0. `least_variance` is that of the result, by sampling alone.
 */
struct log_ratio trial_log_ratio(const struct trial *trial, double *const values[2],
				 double least_variance);
/*
 * As trial_log_ratio(), for a cost. A busy machine only ever adds to that. So where each side has a
 * tail of slow runs, the faster halves of the sides are compared, if that is clearly more exact.
 */
struct log_ratio trial_log_ratio_of_costs(struct pool *pool, const struct trial *trial,
					  double *const values[2], double least_variance);
/* The probability of a ratio this far from 1, if nothing changed. */
double log_ratio_chance(struct log_ratio ratio);
