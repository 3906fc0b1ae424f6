#include "query/judge/row_costs.h"

#include <math.h>

/* Sensitivities were seen from -0.7 to 1.4, and mostly within this. */
#define USUAL_SENSITIVITY 0.35
#define USUAL_SPREAD 0.05

static double scale_of(const struct noise *noise, int side)
{
	return side == NEW ? noise->scale : 1;
}

struct row_costs row_costs_of(const struct noise *noise, const struct weight *weights)
{
	struct row_costs row = {.noise = noise, .weights = weights};

	for (int side = OLD; side <= NEW; side++) {
		const struct trial_side *own = &noise->trial.sides[side];
		double divisor = own->count * scale_of(noise, side);

		for (uint32_t run = 0; run < own->count; run++) {
			row.means[side] += trial_cost(&own->runs[run], weights) / divisor;
			row.samples[side] += weights[own->runs[run].column].samples;
		}
		row.steps[side] = row.samples[side]
					  ? row.means[side] / (double)row.samples[side]
					  : own->runs->usual_period / own->runs->work / divisor;
	}
	return row;
}

/*
 * Samples arrive as by chance, so a count's variance is the count. Under no change, both sides
 * sample one and the same cost, which is estimated from both.
 */
double row_sampling_variance(const struct row_costs *row)
{
	if (noise_is_of_measurements(row->noise))
		return pow(row->noise->least_error, 2);
	double variance = row->means[OLD] * row->steps[NEW] + row->means[NEW] * row->steps[OLD];
	double all = (double)row->noise->trial.dividing_samples;

	/* A share of a measured total is binomial, so the whole of it has no sampling error. */
	return all > 0 ? variance *
				 fmax(1 - (double)(row->samples[OLD] + row->samples[NEW]) / all, 0)
		       : variance;
}

double row_proportional_variance(const struct row_costs *row)
{
	const struct trial_side *sides = row->noise->trial.sides;

	if (trial_degrees(&row->noise->trial))
		return pow(row->means[OLD], 2) / sides[OLD].count +
		       pow(row->means[NEW], 2) / sides[NEW].count;
	/* One run a side does not show that the greater cost is no accident, so both are taken as
	 * one. */
	return pow((row->means[OLD] + row->means[NEW]) / 2, 2) *
	       (1.0 / sides[OLD].count + 1.0 / sides[NEW].count);
}

/* What a run's speed adds to the cost of a row of mean 1 and sensitivity 1. */
static double exposure(const struct noise *noise, int side, uint32_t run)
{
	return noise->speeds[side][run] * noise->log_speeds[side][run];
}

static double residual(const void *context, int side, uint32_t run)
{
	const struct row_costs *row = context;
	const struct noise *noise = row->noise;

	return trial_cost(&noise->trial.sides[side].runs[run], row->weights) /
		       scale_of(noise, side) -
	       row->means[side] *
		       (noise->speeds[side][run] + row->sensitivity * exposure(noise, side, run));
}

/* A regression on the runs' speeds, drawn towards 0 as far as they are too alike to tell. */
struct row_costs row_costs_fitted(const struct noise *noise, const struct weight *weights)
{
	struct row_costs row = row_costs_of(noise, weights);
	double precision = 1 / pow(USUAL_SENSITIVITY, 2), sum = 0;

	for (int side = OLD; side <= NEW; side++) {
		uint32_t runs = noise->trial.sides[side].count;

		if (row.means[side] <= 0)
			continue;
		double variance = runs / (double)row.samples[side] + pow(USUAL_SPREAD, 2);

		for (uint32_t run = 0; run < runs; run++) {
			sum += exposure(noise, side, run) * residual(&row, side, run) /
			       row.means[side] / variance;
			precision += pow(exposure(noise, side, run), 2) / variance;
		}
	}
	row.sensitivity = sum / precision;
	row.sensitivity_variance = 1 / precision;
	return row;
}

double row_change(const struct row_costs *row)
{
	double expected = exp(row->sensitivity * row->noise->machine_log_scale / 2);

	return row->means[NEW] / expected - row->means[OLD] * expected;
}

double row_own_variance(const struct row_costs *row)
{
	double degrees = trial_degrees(&row->noise->trial);
	double spent_on_sensitivity = 1 - row->sensitivity_variance / pow(USUAL_SENSITIVITY, 2);

	return trial_variance(&row->noise->trial, residual, row) * row->noise->residual_factor *
	       degrees / (degrees - spent_on_sensitivity);
}

double row_variance(const struct row_costs *row)
{
	const struct noise *noise = row->noise;
	uint32_t degrees = trial_degrees(&noise->trial);
	double sampling = row_sampling_variance(row);
	double variance = sampling + pow(noise->spread, 2) * row_proportional_variance(row);

	/* Runs that agree better than sampling allows do so by chance. */
	if (degrees)
		variance = fmax(sampling, (noise->model_degrees * variance +
					   degrees * row_own_variance(row)) /
						  (noise->model_degrees + degrees));
	return variance + pow(noise->burst, 2) +
	       (noise->scale_variance +
		row->sensitivity_variance * pow(noise->machine_log_scale, 2)) *
		       row->means[OLD] * row->means[NEW];
}
