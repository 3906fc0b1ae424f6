/* One row's means and variances under a noise model. For fitting the model, and for testing rows.
 */
#pragma once

#include "query/judge/noise.h"

/* All in the old side's speed: the new side's figures are divided by the scale. */
struct row_costs {
	const struct noise *noise;
	const struct weight *weights;
	double means[2];
	double steps[2]; /* what one sample adds to the mean */
	uint64_t samples[2];
	/*
	 * How much more than the other rows it feels the machine's speed, as an exponent. Code that
	 * waits for memory feels a busy neighbour more than code that computes.
	 */
	double sensitivity, sensitivity_variance;
};

struct row_costs row_costs_of(const struct noise *noise, const struct weight *weights);

/* Likewise, with the sensitivity. The model's speeds must be known. */
struct row_costs row_costs_fitted(const struct noise *noise, const struct weight *weights);
/* The change that is left when the scale is cancelled. */
double row_change(const struct row_costs *row);

/* These are variances of the difference of the means. */
double row_sampling_variance(const struct row_costs *row);
/* The part that grows with the square of the cost, for a spread of 1. */
double row_proportional_variance(const struct row_costs *row);
/* By the row's own runs. The trial must have degrees of freedom. */
double row_own_variance(const struct row_costs *row);
/* The best estimate: the row's own, drawn towards the model's. */
double row_variance(const struct row_costs *row);
