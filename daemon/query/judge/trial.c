#include "query/judge/trial.h"

#include <math.h>

#include "query/judge/statistics.h"

/* Standard deviations of a whole run's cost, as fractions of it. docs/verdict.md has the method. */
#define SPREAD_OF_LONE_RUN 0.14	  /* assumed, where one run a side shows nothing */
#define SPREAD_OF_UNSEEN_RUN 0.05 /* counted as one more run, as a few can agree by chance */
#define SPREAD_OF_STEADY_EVENT 0.02
#define DRIFT_BETWEEN_BLOCKS 0.05 /* the runs of one block all share it, and so cannot show it */
/* The faster halves of the runs are compared only if that leaves under this part of the variance.
 */
#define MOST_VARIANCE_OF_HALVES 0.6

enum {
	/* With fewer, it happens that a busy machine slows every run of one side. */
	FEWEST_RUNS_FOR_HALVES = 16
};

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
				  .degrees = degrees ? degrees + 1 : 0};
}

/* The mean of some values, and the variance of its logarithm. */
struct mean_of_runs {
	double mean, variance;
};

/* Of the lowest `kept` values. By Yuen's method, the others count as if equal to the last of those.
 */
static struct mean_of_runs trimmed_mean(const double *sorted, uint32_t count, uint32_t kept)
{
	double sum = 0, squares = 0;

	for (uint32_t i = 0; i < kept; i++)
		sum += sorted[i];
	double centre = (sum + (count - kept) * sorted[kept - 1]) / count;

	for (uint32_t i = 0; i < count; i++)
		squares += pow(sorted[LESSER(i, kept - 1)] - centre, 2);
	return (struct mean_of_runs){sum / kept, squares / kept / (kept - 1) / pow(sum / kept, 2)};
}

static int compare_values(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

struct log_ratio trial_log_ratio_of_costs(struct pool *pool, const struct trial *trial,
					  double *const values[2], double least_variance)
{
	struct log_ratio of_all = trial_log_ratio(trial, values, least_variance);
	struct mean_of_runs halves[2];
	uint32_t kept[2];

	for (int side = OLD; side <= NEW; side++) {
		uint32_t count = trial->sides[side].count;

		/* Sides that were recorded apart can differ in how many of their runs were
		 * disturbed. */
		if (count < FEWEST_RUNS_FOR_HALVES || !trial->follows_speed ||
		    trial->order == ORDER_IN_BLOCKS)
			return of_all;
		double *sorted = pool_copy(pool, values[side], count * sizeof(*sorted));

		qsort(sorted, count, sizeof(*sorted), compare_values);
		kept[side] = (count + 1) / 2;
		if (sorted[0] <= 0)
			return of_all;
		halves[side] = trimmed_mean(sorted, count, kept[side]);
		if (halves[side].variance >=
		    MOST_VARIANCE_OF_HALVES * trimmed_mean(sorted, count, count).variance)
			return of_all;
	}
	uint32_t degrees = kept[OLD] + kept[NEW] - 2;
	double weight = 1.0 / kept[OLD] + 1.0 / kept[NEW];
	double variance = fmax((pow(SPREAD_OF_UNSEEN_RUN, 2) * weight +
				degrees * (halves[OLD].variance + halves[NEW].variance)) /
				       (degrees + 1),
			       least_variance * weight / weight_of_means(trial));

	if (variance >= MOST_VARIANCE_OF_HALVES * pow(of_all.error, 2))
		return of_all;
	return (struct log_ratio){log(halves[NEW].mean / halves[OLD].mean), sqrt(variance),
				  LESSER(kept[OLD], kept[NEW]), true};
}

double log_ratio_chance(struct log_ratio ratio)
{
	return student_tail(fabs(ratio.value) / ratio.error, ratio.degrees);
}
