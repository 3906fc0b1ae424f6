/* How long each run took, and what its costs are divided by. */
#include <math.h>

#include "query/stages.h"
#include "query/suite/benchmark.h"

struct time_range run_span(const struct run *run)
{
	const struct history *history = &run->profile->history;
	struct time_range span = {run->index->first_time, run->index->last_time};

	if (!run->profile->header.timed || !span.first || !history->changes.count)
		return span;

	/* A program that begins or ends asleep has no samples there, but has its exec and exit. */
	uint32_t first_timed = history_moment(history, (struct instant){0, UINT64_MAX});

	if (first_timed < history->changes.count)
		span.first = LESSER(span.first, history->changes.items[first_timed].order);
	span.last = GREATER(span.last, vec_last(&history->changes)->order);
	return span;
}

double run_elapsed(const struct run *run)
{
	struct time_range span = run_span(run);
	uint64_t elapsed = run->time.ranges.count ? 0 : span.last - span.first;

	vec_each (range, &run->time.ranges) {
		uint64_t first = GREATER(range->first, span.first),
			 last = LESSER(range->last, span.last);

		elapsed += last > first ? last - first : 0;
	}
	return (double)elapsed;
}

double query_elapsed(const struct query *query, uint32_t side)
{
	double sum = 0;

	for (uint32_t run = 0; run < query->sides[side].run_count; run++)
		sum += run_elapsed(&query->sides[side].runs[run]);
	return sum / query->sides[side].run_count;
}

uint64_t query_whole_period(const struct query *query, uint32_t side, uint64_t sum)
{
	long double runs =
		query->sides[side].work / query->sides[0].work * query->sides[0].run_count;

	return (uint64_t)fminl(roundl(sum / runs), UINT64_MAX);
}

/* A harness chooses how long it measures, which must not let one run outweigh the others. */
static void even_out_benchmark_runs(struct side *side)
{
	double most = 0;

	for (uint32_t run = 0; run < side->run_count; run++)
		most = fmax(most, side->runs[run].work);
	for (uint32_t run = 0; run < side->run_count; run++)
		reweigh_to_work(&side->runs[run], most);
	side->work = most * side->run_count;
}

struct error *stage_measure_work(struct query *query)
{
	for (struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		double work = query->sides[run->side].selection->work;

		if ((work > 0) != (query->sides[0].selection->work > 0))
			return error_new(ERROR_INVALID_PARAMS,
					 "only one side says how much work it did; give both "
					 "--old-work and --new-work");
		if (work > 0 && query->request->per_second)
			return error_new(
				ERROR_INVALID_PARAMS,
				"costs are either for a unit of work or for a second; give "
				"only one of the two");
		run->work = run->figures.count		 ? benchmark_work(run)
			    : work > 0			 ? work
			    : query->request->per_second ? run_elapsed(run) / 1e9
							 : 1;
		if (run->work <= 0)
			return error_new(
				ERROR_INVALID_PARAMS,
				"%s does not say how long it lasted, so it has no cost for a "
				"second",
				run->path);
		query->sides[run->side].work += run->work;
	}
	for (struct side *side = query->sides; side < query->sides + query->side_count; side++)
		if (side->runs->figures.count && !query->uses_branches)
			even_out_benchmark_runs(side);
	return NULL;
}
