/* Distributions and robust averages. */
#pragma once

#include "base/vec.h"

/* The probability that Student's t passes `t`, either way. 0 degrees mean the normal limit. */
double student_tail(double t, uint32_t degrees);
/* The value that Student's t passes, either way, with this probability. */
double student_critical_value(double probability, uint32_t degrees);

struct vote {
	double value, weight;
};

typedef VEC(struct vote) vote_vec;

/* These sort the votes, and give 0 if there are none. */
double votes_quantile(vote_vec *votes, double fraction);
/* A mean in which outliers count as if they were near the median. Weights are 1 / variance. */
double votes_robust_mean(vote_vec *votes);
double votes_weight(const vote_vec *votes);
