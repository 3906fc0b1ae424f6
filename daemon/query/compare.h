/* Diff is arithmetic on paired rows. `weights` has one for each run of the query. */
#pragma once

#include "query/query.h"

enum compute {
	COMPUTE_CHANGE,
	COMPUTE_DELTA,
	COMPUTE_DELTA_ABS,
	COMPUTE_RATIO,
	COMPUTE_WDIFF,
};

struct computation {
	enum compute compute;
	double old_weight, new_weight; /* of wdiff */
};

/* perf's -c. */
struct error *computation_parse(const char *text, struct computation *out);

/* False where time stands against a count, so that only shares compare. */
bool compare_has_one_unit(const struct query *query, uint32_t side);
bool compare_all_have_one_unit(const struct query *query);

/* The period of a side's mean run, or of a unit of its work. */
double compare_cost(const struct query *query, uint32_t side, const struct weight *weights);

/*
 * All of `side` against the first side. Without one unit, this is the change of share in the first
 * side's unit, which is good for ranking alone.
 */
double compare_change(const struct query *query, uint32_t side, const struct weight *weights);
double compare_delta(const struct query *query, uint32_t side, const struct weight *weights);
/* NAN if the old period is 0, or of another unit. */
double compare_ratio(const struct query *query, uint32_t side, const struct weight *weights);
double compare_wdiff(const struct query *query, uint32_t side, const struct weight *weights,
		     const struct computation *computation);
/* The greatest ranks first. */
double compare_rank(const struct query *query, uint32_t side, const struct weight *weights,
		    const struct computation *computation);

/* On how many sides there are samples. */
uint32_t compare_sides_present(const struct query *query, const struct weight *weights);
