#include "query/suite/benchmark.h"

#include <math.h>

#include "profile/idle.h"

/*
 * A line's time can be some milliseconds late, when the next benchmark has begun. So this
 * much is cut from the end of a benchmark's samples, though never more than this part of them.
 */
#define LATEST_READING 25e6
#define MOST_CUT 0.2
/* A benchmark's time is known too roughly to say that it had less of the CPU than this. */
#define LEAST_PART_SERVED 0.02

static double length_of(struct time_range range)
{
	return (double)(range.last - range.first);
}

/* A recording with another clock than the monotonic one does not have the figures' times. */
static bool is_placed(const struct run *run, const struct figure *figure)
{
	struct time_range span = run_span(run);

	return length_of(figure->time) > 0 && run->event->sample_type & SAMPLE_TIME &&
	       !(run->samples->untimed && run->samples->untimed == run->samples->count) &&
	       figure->time.first < span.last && figure->time.last > span.first;
}

static struct time_range sampled_range(const struct figure *figure)
{
	double cut = figure->kind == FIGURE_LOAD
			     ? 0
			     : fmin(LATEST_READING, MOST_CUT * length_of(figure->time));

	return (struct time_range){figure->time.first, figure->time.last - (uint64_t)cut};
}

void benchmark_place(struct pool *pool, struct run *run, const char *name)
{
	run->figures = figures_of(pool, run->profile, name);
	vec_each (figure, &run->figures)
		if (is_placed(run, figure))
			vec_push(pool, &run->time.ranges, sampled_range(figure));
	time_filter_join_overlaps(&run->time);
	run->has_foreign_samples = !run->time.ranges.count &&
				   figures_of(pool, run->profile, NULL).count > run->figures.count;
}

/* The part of a figure that is the program's own, and not time that other programs took. */
static double part_served(const struct run *run, const struct figure *figure)
{
	struct time_range time = is_placed(run, figure) ? figure->time : run_span(run);

	if ((figure->kind != FIGURE_MEAN && figure->kind != FIGURE_REQUEST) || length_of(time) <= 0)
		return 1;
	return fmax(1 - elapsed_held_up_between(&run->index->elapsed, time.first, time.last) /
				    length_of(time),
		    LEAST_PART_SERVED);
}

/* The mean of the figures that a run printed. */
static double printed_cost_of(const struct run *run)
{
	double sum = 0;

	vec_each (figure, &run->figures)
		sum += figure->cost;
	return sum / (double)run->figures.count;
}

double benchmark_mean_printed_cost(const struct query *query, uint32_t side)
{
	double sum = 0;

	for (uint32_t run = 0; run < query->sides[side].run_count; run++)
		sum += printed_cost_of(&query->sides[side].runs[run]);
	return sum / query->sides[side].run_count;
}

double benchmark_own_cost(const struct run *run)
{
	double sum = 0;

	vec_each (figure, &run->figures)
		sum += figure->cost * part_served(run, figure);
	return sum / (double)run->figures.count;
}

static bool figure_is_total(const struct run *run)
{
	enum figure_kind kind = run->figures.items->kind;

	if (kind == FIGURE_REQUEST || kind == FIGURE_LOAD || event_is_wait(run->event))
		return false;
	return kind == FIGURE_COUNT || event_is_clock(run->event);
}

bool benchmark_widen(struct run *run)
{
	if (!run->figures.count || !figure_is_total(run))
		return false;
	run->time = (struct time_filter){0};
	return run->has_foreign_samples = true;
}

double benchmark_work(const struct run *run)
{
	double units = 0;

	if (run->figures.items->kind == FIGURE_LOAD)
		return 1;
	if (figure_is_total(run) && run->total.period)
		return (double)run->total.period / benchmark_own_cost(run);
	vec_each (figure, &run->figures)
		if (is_placed(run, figure))
			units += length_of(sampled_range(figure)) / figure->cost;
	return units > 0 ? units : fmax(run_elapsed(run), 1) / printed_cost_of(run);
}

bool benchmark_is_of_kind(const struct query *query, enum figure_kind kind)
{
	return query->runs->figures.count && query->runs->figures.items->kind == kind;
}

bool benchmark_sets_totals(const struct query *query)
{
	return query->runs->figures.count && figure_is_total(query->runs);
}

bool benchmark_is_mixed(const struct query *query)
{
	for (uint32_t run = 0; run < query->run_count; run++)
		if (query->runs[run].has_foreign_samples)
			return true;
	return false;
}

bool benchmark_has_own_unit(const struct query *query)
{
	return benchmark_is_of_kind(query, FIGURE_COUNT) && benchmark_sets_totals(query);
}

bool query_is_in_time(const struct query *query)
{
	return event_is_clock(query->runs->event) && !benchmark_has_own_unit(query);
}
