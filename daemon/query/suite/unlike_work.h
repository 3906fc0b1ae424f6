/*
 * Signs that the sides did unlike amounts of work. A program that runs for a set time does less
 * when it is slower, so its samples say nothing, however many runs there are.
 */
#pragma once

#include "query/judge/verdict.h"

struct unlike_work {
	const char *clause; /* the sign, to follow "but"; NULL if there is none */
	const char *advice; /* a sentence on what would measure the work */
};

/*
 * `verdict` is that of the samples. A printed figure counts if it changed by more than `limit`
 * percent.
 */
struct unlike_work unlike_work_find(const struct query *query, const struct verdict *verdict,
				    double limit);
