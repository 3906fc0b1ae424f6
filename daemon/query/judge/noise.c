/* Tests a row or a total against the noise of its trial. */
#include "query/judge/noise.h"

#include <math.h>

#include "query/judge/row_costs.h"
#include "query/judge/statistics.h"

/* With the test of the scale, and with tails heavier than the model's, these stay below 5%. */
#define FALSE_ALARMS_OF_ROWS 0.018
#define PART_BY_SIZE 0.9
#define FALSE_ALARMS_OF_TOTAL 0.015
/* One run a side is judged with a wide spread, so its total and a few rows can have the whole 5%.
 */
#define FALSE_ALARMS_OF_LONE_RUN 0.05
/* A standard normal value stays below this four times in five. */
#define LIKELY 0.84

enum {
	/* Fewer, even all on one side, are within sampling error for any table. */
	FEWEST_TELLING_SAMPLES = 8,
	FEW_ROWS = 8,
	DETECTABLE_STEPS = 4,
};

bool noise_can_tell(const struct weight *weights, uint32_t run_count)
{
	uint64_t samples = 0;

	for (uint32_t run = 0; run < run_count; run++)
		samples += weights[run].samples;
	return samples >= FEWEST_TELLING_SAMPLES;
}

const struct noise *noise_fork(struct pool *pool, const struct noise *frozen)
{
	struct noise *noise = pool_copy(pool, frozen, sizeof(*noise));

	noise->pool = pool;
	return noise;
}

uint32_t noise_degrees(const struct noise *noise)
{
	uint32_t degrees = trial_degrees(&noise->trial);

	return degrees ? degrees + noise->model_degrees : 0;
}

/*
 * Bonferroni's correction, which holds however the rows depend on one another. Large rows get most
 * of the allowance: what they gain matters, and is a small part of them.
 */
static double critical_value(struct row_set *set, double samples)
{
	/* The number of waits says nothing of their size. */
	double by_size = noise_is_of_measurements(set->noise) ? 0 : PART_BY_SIZE;
	double part = by_size * samples / fmax(set->samples, 1) +
		      (1 - by_size) / (double)GREATER(set->comparisons, 1);
	size_t step = (size_t)fmin(fmax(ceil(-2 * log2(part)), 0), THRESHOLD_STEPS - 1);

	if (set->critical[step] > 0)
		return set->critical[step];

	uint32_t degrees = noise_degrees(set->noise);
	double rate = FALSE_ALARMS_OF_ROWS * exp2(-(double)step / 2);

	if (!degrees && set->comparisons <= FEW_ROWS)
		rate = fmax(rate, FALSE_ALARMS_OF_LONE_RUN / (double)set->comparisons);
	return set->critical[step] =
		       student_critical_value(rate / set->noise->trial.looks, degrees);
}

static struct estimate estimate_of(double change, double error, double margin)
{
	return (struct estimate){change, margin, error, .significant = fabs(change) > margin};
}

static struct estimate test_row(const struct row_costs *row, double critical)
{
	const struct noise *noise = row->noise;
	double old = row->means[OLD], new = row->means[NEW], error = sqrt(row_variance(row));
	double beyond_scale = row_change(row), measured = new * noise->scale - old;
	struct estimate relative = estimate_of(beyond_scale, error, critical * error);

	if (noise->scale_cause == SCALE_OF_MACHINE)
		return relative;
	if (noise->scale_cause == SCALE_IN_DOUBT) {
		double unscaled = measured / sqrt(noise->scale);
		double lesser = fabs(unscaled) < fabs(beyond_scale) ? unscaled : beyond_scale;

		return estimate_of(measured * beyond_scale > 0 ? lesser : 0, error,
				   relative.margin);
	}
	/* A row that went further than the scale has changed, whatever the machine did. */
	if (relative.significant && beyond_scale * (noise->scale - 1) > 0)
		return (struct estimate){measured, fmin(relative.margin, fabs(measured)), error,
					 .significant = true};
	double middle = sqrt(old * new * noise->scale);

	error *= sqrt(noise->scale);
	/* For a row that followed the scale, the scale's own test has ruled the machine out. */
	if (!relative.significant && fabs(log(new / old)) < fabs(log(noise->scale)) / 2)
		return estimate_of(measured, error, critical * error);
	return estimate_of(measured, hypot(error, middle * noise->machine_error),
			   hypot(critical * error, middle * noise->machine_margin));
}

struct estimate noise_test_row(struct row_set *set, const struct weight *weights)
{
	const struct noise *noise = set->noise;
	struct row_costs row = row_costs_fitted(noise, weights);
	struct estimate estimate =
		test_row(&row, critical_value(set, (double)(row.samples[OLD] + row.samples[NEW])));

	estimate.ceiling = estimate.change + noise->ceiling_errors * estimate.error;
	estimate.significant &= noise_is_of_measurements(noise) ||
				row.samples[OLD] + row.samples[NEW] >= FEWEST_TELLING_SAMPLES;
	return estimate;
}

double noise_sampling_error(const struct noise *noise, const struct weight *weights)
{
	struct row_costs row = row_costs_of(noise, weights);

	return sqrt(row_sampling_variance(&row) * noise->scale);
}

/* Both sides must have a cost. */
static struct log_ratio measured_ratio(const struct row_costs *row)
{
	const struct trial *trial = &row->noise->trial;
	double *costs[2];

	for (int side = OLD; side <= NEW; side++) {
		costs[side] = pool_new_array(row->noise->pool, double, trial->sides[side].count);
		for (uint32_t run = 0; run < trial->sides[side].count; run++)
			costs[side][run] = trial_cost(&trial->sides[side].runs[run], row->weights);
	}
	return trial_log_ratio_of_costs(row->noise->pool, trial, costs,
					row_sampling_variance(row) /
						(row->means[OLD] * row->means[NEW]));
}

static double critical_value_of_total(const struct noise *noise, struct log_ratio ratio)
{
	double rate = ratio.degrees ? FALSE_ALARMS_OF_TOTAL : FALSE_ALARMS_OF_LONE_RUN;

	return student_critical_value(rate / noise->trial.looks, ratio.degrees);
}

struct estimate noise_test_measured(const struct noise *noise, const struct weight *weights)
{
	/* Waits can come from nothing, so they have no ratio to test. */
	if (noise_is_of_measurements(noise))
		return noise_test_row(&(struct row_set){noise, .comparisons = 1}, weights);
	struct row_costs row = row_costs_of(noise, weights);
	double old = row.means[OLD], new = row.means[NEW] * noise->scale;

	if (old <= 0 || new <= 0)
		return (struct estimate){new - old, fabs(new - old), fabs(new - old), new, false};
	struct log_ratio ratio = measured_ratio(&row);
	double margin = ratio.error * critical_value_of_total(noise, ratio);
	double ceiling = ratio.error * student_critical_value(CEILING_CHANCE, ratio.degrees);
	double change = ratio.is_of_faster_halves ? old * expm1(ratio.value) : new - old;
	struct estimate estimate = estimate_of(change, old * ratio.error,
					       old * fabs(expm1(copysign(margin, ratio.value))));

	estimate.ceiling = old * expm1(ratio.value + ceiling);
	return estimate;
}

double noise_detectable_in_total(const struct noise *noise, const struct weight *weights)
{
	if (noise_is_of_measurements(noise))
		return noise_detectable(&(struct row_set){noise, .comparisons = 1}, weights);
	struct row_costs row = row_costs_of(noise, weights);

	if (row.means[OLD] <= 0 || row.means[NEW] <= 0)
		return NAN;
	struct log_ratio ratio = measured_ratio(&row);

	return row.means[OLD] *
	       expm1((critical_value_of_total(noise, ratio) + LIKELY) * ratio.error);
}

struct estimate noise_test_total(struct row_set *set, const struct weight *weights)
{
	struct estimate measured = noise_test_measured(set->noise, weights);
	struct estimate as_row = noise_test_row(set, weights);

	return !measured.significant && as_row.significant && as_row.change * measured.change > 0
		       ? as_row
		       : measured;
}

/* The variance grows with the cost, so the growth is found by iteration. */
double noise_detectable(struct row_set *set, const struct weight *weights)
{
	const struct noise *noise = set->noise;
	struct row_costs row = row_costs_fitted(noise, weights), grown = row;
	double critical = critical_value(set, (double)(row.samples[OLD] + row.samples[NEW]));
	double variance = row_variance(&row), growth = 0;
	double square = pow(noise->spread, 2);
	double rest =
		variance - row_sampling_variance(&row) - square * row_proportional_variance(&row);

	for (int step = 0; step < DETECTABLE_STEPS; step++) {
		grown.means[NEW] = row.means[OLD] + growth;
		variance = row_sampling_variance(&grown) +
			   fmax(square * row_proportional_variance(&grown) + rest, 0);
		growth = (critical + LIKELY) * sqrt(variance);
	}
	return growth;
}
