#include "query/judge/memory.h"

#include <math.h>

#include "query/judge/measure.h"

/* The kernel maps files in, and counts resident pages, in batches of about this many bytes. */
#define LEAST_BYTES (256 * 1024)
/* A smaller part of the old peak is not worth telling. */
#define LEAST_PART 0.02

bool memory_can_tell(double change)
{
	return fabs(change) > LEAST_BYTES;
}

struct memory_verdict memory_judge(const struct query *query, uint32_t side)
{
	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++)
		if (measure_of_run(run, MEASURE_MEMORY) <= 0)
			return (struct memory_verdict){0};
	struct memory_verdict verdict = {true, measure_mean(query, 0, MEASURE_MEMORY),
					 measure_mean(query, side, MEASURE_MEMORY),
					 measure_test(query, side, MEASURE_MEMORY)};
	double change = verdict.estimate.change;

	verdict.estimate.significant &=
		memory_can_tell(change) && fabs(change) > LEAST_PART * verdict.old;
	return verdict;
}
