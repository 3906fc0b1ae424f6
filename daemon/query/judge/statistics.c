#include "query/judge/statistics.h"

#include <math.h>

/* Huber's usual limit, in standard deviations. */
#define OUTLIER_LIMIT 1.345

enum {
	ROBUST_MEAN_STEPS = 8
};

/* For whole degrees of freedom the distribution is a finite series in the cosine of an angle. */
double student_tail(double t, uint32_t degrees)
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

double student_critical_value(double probability, uint32_t degrees)
{
	double low = 0, high = 1e12;

	for (int halving = 0; halving < 72; halving++) {
		double middle = (low + high) / 2;

		*(student_tail(middle, degrees) > probability ? &low : &high) = middle;
	}
	return high;
}

double votes_weight(const vote_vec *votes)
{
	double sum = 0;

	vec_each (vote, votes)
		sum += vote->weight;
	return sum;
}

static int compare_votes(const void *left, const void *right)
{
	const struct vote *a = left, *b = right;

	return COMPARE(a->value, b->value);
}

double votes_quantile(vote_vec *votes, double fraction)
{
	double remaining = votes_weight(votes) * fraction;

	vec_sort(votes, compare_votes);
	vec_each (vote, votes) {
		remaining -= vote->weight;
		if (remaining <= 0 || vote == vec_last(votes))
			return vote->value;
	}
	return 0;
}

double votes_robust_mean(vote_vec *votes)
{
	double mean = votes_quantile(votes, 0.5);

	for (int step = 0; votes->count && step < ROBUST_MEAN_STEPS; step++) {
		double sum = 0, weight = 0;

		vec_each (vote, votes) {
			double distance = fabs(vote->value - mean) * sqrt(vote->weight);
			double kept = vote->weight * OUTLIER_LIMIT / fmax(distance, OUTLIER_LIMIT);

			sum += kept * vote->value;
			weight += kept;
		}
		mean = sum / weight;
	}
	return mean;
}
