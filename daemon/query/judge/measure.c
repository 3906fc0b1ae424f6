#include "query/judge/measure.h"

#include <math.h>

#include "perfdata/notes.h"
#include "query/judge/memory.h"
#include "query/suite/benchmark.h"

/* A figure that was measured has no sampling error, as if it came from this many samples. */
#define SAMPLES_OF_MEASUREMENT 1000000000

const char *measure_name(enum measure measure)
{
	static const char *const names[] = {[MEASURE_CPU] = "cpu",
					    [MEASURE_COUNT] = "count",
					    [MEASURE_WORK] = "work",
					    [MEASURE_ELAPSED] = "elapsed",
					    [MEASURE_MEMORY] = "memory"};

	return names[measure];
}

enum measure measure_of_samples(const struct query *query)
{
	const struct event *event = query->runs->event;

	if (query->sides->selection->work > 0 || query->sides->selection->benchmark)
		return MEASURE_WORK;
	return event_is_cpu_time(event) ? MEASURE_CPU : MEASURE_COUNT;
}

double measure_of_run(const struct run *run, enum measure measure)
{
	if (measure == MEASURE_MEMORY)
		return memory_in_note(header_note(&run->profile->header, NOTE_PEAK_MEMORY));
	if (measure == MEASURE_ELAPSED && run->figures.count)
		return benchmark_own_cost(run);
	if (measure == MEASURE_ELAPSED)
		return fmax(run_elapsed(run) - run->index->elapsed.preempted, 0);
	return (double)run->total.period / run->work;
}

double measure_mean(const struct query *query, uint32_t side, enum measure measure)
{
	double sum = 0;

	for (uint32_t run = 0; run < query->sides[side].run_count; run++)
		sum += measure_of_run(&query->sides[side].runs[run], measure);
	return sum / query->sides[side].run_count;
}

struct estimate measure_test(const struct query *query, uint32_t side, enum measure measure)
{
	if (measure != MEASURE_ELAPSED && measure != MEASURE_MEMORY)
		return noise_test_measured(judge_noise(query, side), query_totals(query));
	double *figures = pool_new_array(query->pool, double, query->run_count);

	for (uint32_t run = 0; run < query->run_count; run++)
		figures[run] = measure_of_run(&query->runs[run], measure);
	return measure_test_figures(query, side, measure, figures);
}

struct estimate measure_test_figures(const struct query *query, uint32_t side, enum measure measure,
				     const double *figures)
{
	struct noise noise = *judge_noise(query, side);
	struct weight *by_run = pool_new_array(query->pool, struct weight, query->run_count);

	/* The test divides each figure by its run's work, which a whole run's figure must undo. */
	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++)
		by_run[run - query->runs] = (struct weight){
			SAMPLES_OF_MEASUREMENT,
			(uint64_t)fmin(figures[run - query->runs] * run->work, 0x1p62)};
	noise.least_error = 0;
	/* One run a side does not show whether a garbage collector makes the peak vary as widely.
	 */
	noise.trial.follows_speed = measure == MEASURE_ELAPSED || !trial_degrees(&noise.trial);
	return noise_test_measured(&noise, by_run);
}
