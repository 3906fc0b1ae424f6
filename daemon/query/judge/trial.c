#include "query/judge/trial.h"

#include <math.h>

#include "query/judge/statistics.h"

/* Standard deviations of a whole run's cost, as fractions of it. docs/verdict.md has the method. */
#define SPREAD_OF_LONE_RUN 0.14	  /* assumed, where one run a side shows nothing */
#define SPREAD_OF_UNSEEN_RUN 0.05 /* counted as one more run, as a few can agree by chance */
#define SPREAD_OF_STEADY_EVENT 0.02
#define DRIFT_BETWEEN_BLOCKS 0.05 /* the runs of one block all share it, and so cannot show it */

uint32_t trial_degrees(const struct trial *trial)
{
	uint32_t old = trial->sides[OLD].count, new = trial->sides[NEW].count;

	return trial->order == ORDER_IN_TURN ? old - 1 : old + new - 2;
}

static double weight_of_means(const struct trial *trial)
{
	return 1.0 / trial->sides[OLD].count + 1.0 / trial->sides[NEW].count;
}

double trial_variance(const struct trial *trial,
		      double (*residual)(const void *context, int side, uint32_t run),
		      const void *context)
{
	double squares = 0;

	if (trial->order == ORDER_IN_TURN) {
		for (uint32_t run = 0; run < trial->sides[OLD].count; run++)
			squares +=
				pow(residual(context, NEW, run) - residual(context, OLD, run), 2);
		return squares / trial_degrees(trial) / trial->sides[OLD].count;
	}
	for (int side = OLD; side <= NEW; side++)
		for (uint32_t run = 0; run < trial->sides[side].count; run++)
			squares += pow(residual(context, side, run), 2);
	return squares / trial_degrees(trial) * weight_of_means(trial);
}

struct figures {
	double *const *values;
	double means[2];
};

static double relative_residual(const void *context, int side, uint32_t run)
{
	const struct figures *figures = context;

	return figures->values[side][run] / figures->means[side] - 1;
}

struct log_ratio trial_log_ratio(const struct trial *trial, double *const values[2],
				 double least_variance)
{
	struct figures figures = {values, {0}};
	uint32_t degrees = trial_degrees(trial);
	double spread = degrees ? SPREAD_OF_UNSEEN_RUN : SPREAD_OF_LONE_RUN;
	double variance = pow(trial->follows_speed ? spread : SPREAD_OF_STEADY_EVENT, 2) *
			  weight_of_means(trial);

	for (int side = OLD; side <= NEW; side++)
		for (uint32_t run = 0; run < trial->sides[side].count; run++)
			figures.means[side] += values[side][run] / trial->sides[side].count;
	if (degrees)
		variance = fmax(
			least_variance,
			(variance + degrees * trial_variance(trial, relative_residual, &figures)) /
				(degrees + 1));
	else
		variance += least_variance;
	if (degrees && trial->order == ORDER_IN_BLOCKS && trial->follows_speed)
		variance += pow(DRIFT_BETWEEN_BLOCKS, 2);
	return (struct log_ratio){log(figures.means[NEW] / figures.means[OLD]), sqrt(variance),
				  degrees ? degrees + 1 : 0};
}

double log_ratio_chance(struct log_ratio ratio)
{
	return student_tail(fabs(ratio.value) / ratio.error, ratio.degrees);
}
