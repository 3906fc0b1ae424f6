#include "query/noise.h"

#include <math.h>

#define FALSE_ALARM_RATE 0.05

/* Fewer, even all on one side, are within sampling error for any table. */
enum {
	FEWEST_TELLING_SAMPLES = 8
};

/* For whole degrees of freedom the distribution is a finite series in the cosine of an angle. */
static double two_sided_tail(double t, uint32_t degrees)
{
	if (degrees == 0)
		return erfc(t / M_SQRT2);
	double angle = atan(t / sqrt(degrees)), cosine = cos(angle);
	bool odd = degrees % 2;
	double term = odd ? cosine : 1, sum = 0;

	for (uint32_t power = odd; power + 2 <= degrees; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return 1 - (odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum);
}

double noise_critical_value(double probability, uint32_t degrees_of_freedom)
{
	double low = 0, high = 1e12;

	for (int halving = 0; halving < 72; halving++) {
		double middle = (low + high) / 2;

		*(two_sided_tail(middle, degrees_of_freedom) > probability ? &low : &high) = middle;
	}
	return high;
}

static uint32_t degrees_of_freedom(const struct query *query, uint32_t side)
{
	return query->sides[0].run_count + query->sides[side].run_count - 2;
}

bool noise_is_from_runs(const struct query *query, uint32_t side)
{
	return degrees_of_freedom(query, side) > 0;
}

struct noise noise_for(const struct query *query, size_t comparisons)
{
	struct noise noise = {query, pool_new_array(query->pool, double, query->side_count)};

	/* Bonferroni's correction, which holds however the rows depend on one another. */
	for (uint32_t side = 1; side < query->side_count; side++)
		noise.critical[side] =
			noise_critical_value(FALSE_ALARM_RATE / (double)(GREATER(comparisons, 1) *
									 (query->side_count - 1)),
					     degrees_of_freedom(query, side));
	return noise;
}

bool noise_can_tell(const struct query *query, const struct weight *weights)
{
	uint64_t samples = 0;

	for (uint32_t run = 0; run < query->run_count; run++)
		samples += weights[run].samples;
	return samples >= FEWEST_TELLING_SAMPLES;
}

struct summary {
	double runs, mean;
	double squares;		  /* of the runs' distances from their mean */
	double period_per_sample; /* the row's own, or without samples its event's */
};

static struct summary summarise(const struct query *query, uint32_t side_id,
				const struct weight *weights)
{
	const struct side *side = &query->sides[side_id];
	const struct weight *own = weights + (side->runs - query->runs);
	struct weight sum = query_sum(query, side_id, weights);
	struct weight typical = sum.samples ? sum
					    : (struct weight){side->runs->samples->count,
							      side->runs->samples->period};
	struct summary summary = {side->run_count, query_mean_period(query, side_id, sum), 0,
				  (double)typical.period / (double)GREATER(typical.samples, 1)};

	for (uint32_t run = 0; run < side->run_count; run++)
		summary.squares += pow((double)own[run].period - summary.mean, 2);
	return summary;
}

/*
 * Samples arrive as by chance, so a count's variance is the count. Under no change, both sides
 * sample one and the same period, which is estimated from both.
 */
static double sampling_variance(struct summary old, struct summary new)
{
	double old_step = old.period_per_sample / old.runs,
	       new_step = new.period_per_sample / new.runs;

	return old.mean * new_step + new.mean *old_step;
}

struct change_estimate noise_estimate(const struct noise *noise, uint32_t side,
				      const struct weight *weights)
{
	const struct query *query = noise->query;
	struct summary old = summarise(query, 0, weights), new = summarise(query, side, weights);
	double variance = sampling_variance(old, new);

	/* Student's pooled test. Runs that agree better than sampling allows do so by chance. */
	if (noise_is_from_runs(query, side))
		variance = fmax(variance, (old.squares + new.squares) /
						  degrees_of_freedom(query, side) *
						  (1 / old.runs + 1 / new.runs));

	struct change_estimate estimate = {new.mean - old.mean,
					   noise->critical[side] * sqrt(variance), false};

	estimate.significant =
		fabs(estimate.change) > estimate.margin && noise_can_tell(query, weights);
	return estimate;
}
