/* Tells change from noise. */
#pragma once

#include "query/query.h"

/* A family of comparisons, such as a table's rows, which together may raise 5% false alarms. */
struct noise {
	const struct query *query;
	double *critical; /* by side: how many standard errors make a change significant */
};

struct change_estimate {
	double change; /* of the mean period of a run, since the first side */
	double margin; /* half the width of its confidence interval */
	bool significant;
};

/* `comparisons` counts what noise_can_tell(). */
struct noise noise_for(const struct query *query, size_t comparisons);
/* Whether a row has samples enough to be significant. `weights` has one for each run. */
bool noise_can_tell(const struct query *query, const struct weight *weights);
struct change_estimate noise_estimate(const struct noise *noise, uint32_t side,
				      const struct weight *weights);
/* Whether the estimates rest on the spread between runs, and not only on sampling error. */
bool noise_is_from_runs(const struct query *query, uint32_t side);

/* The value that Student's t passes, either way, with this probability. 0 degrees mean no limit. */
double noise_critical_value(double probability, uint32_t degrees_of_freedom);
