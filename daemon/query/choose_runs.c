/* Leaves out the runs that would mislead a comparison: repeats of one recording, and odd runs. */
#include <math.h>

#include "query/judge/statistics.h"
#include "query/stages.h"

/* A run is odd if it is this many standard deviations of the other runs from its side's median. */
#define ODD_DEVIATIONS 6.0
/* A few runs can agree by chance, so their deviation is taken as at least this fraction. */
#define LEAST_DEVIATION 0.05
/* Any run may meet a wait of about this length, which must not make a short one odd. */
#define STRAY_WAIT_NS 5e6

enum {
	/* With fewer runs on a side, there is no telling which is the odd one. */
	FEWEST_RUNS = 3,
	/* At most one run in so many is odd. More of them are the way that the program behaves. */
	RUNS_FOR_EACH_ODD_ONE = 4,
	/* A recording that started a program has more words in its command than `perf record`. */
	WORDS_OF_PERF = 2,
};

/* One figure of a run, such as its total. */
struct run_figure {
	double value;
	double median;	   /* of its side */
	bool is_outermost; /* it is among the few of its side that are farthest from the median */
};

static bool is_copy(const struct run *a, const struct run *b)
{
	const struct header *header = &a->profile->header;

	return a->profile == b->profile ||
	       (header->timed && header->command_words.count > WORDS_OF_PERF &&
		same_text(header->command, b->profile->header.command) &&
		a->index->first_time == b->index->first_time &&
		a->index->last_time == b->index->last_time &&
		profile_sample_count(a->profile) == profile_sample_count(b->profile));
}

/* The request changes too, so that a query which is derived from this one has the same runs. */
static void remove_runs(struct query *query, const bool *is_removed)
{
	struct query_request *request = query_request_copy(query->pool, query->request);
	const struct run *all = query->runs;
	uint32_t count = query->run_count;

	query->request = request;
	query->runs = pool_new_array(query->pool, struct run, count);
	query->run_count = 0;
	for (uint32_t id = 0; id < count; id++) {
		struct side *side = &query->sides[all[id].side];
		struct side_request *wanted = &request->sides.items[all[id].side];

		if (id == 0 || all[id].side != all[id - 1].side) {
			side->runs = query->runs + query->run_count;
			side->run_count = 0;
			side->work = 0;
			wanted->paths = (text_vec){0};
			wanted->profiles = pool_new_array(query->pool, struct profile *, count);
		}
		if (is_removed[id])
			continue;
		query->runs[query->run_count++] = all[id];
		wanted->profiles[side->run_count++] = all[id].profile;
		vec_push(query->pool, &wanted->paths, all[id].path);
		side->work += all[id].work;
	}
	request->has_chosen_runs = true;
}

static void remove_repeats(struct query *query)
{
	bool *is_repeat = pool_new_array(query->pool, bool, query->run_count);

	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		const struct run *first = query->sides[run->side].runs;

		while (!is_copy(first, run))
			first++;
		is_repeat[run - query->runs] = first < run;
		if (first < run)
			warnings_add(query->warnings, "repeated-run",
				     "%s is given more than once%s%s, and counts as one run. Only "
				     "separate recordings show how much runs differ",
				     first->path, same_text(first->path, run->path) ? "" : ", as ",
				     same_text(first->path, run->path) ? "" : run->path);
	}
	remove_runs(query, is_repeat);
}

static double total_of(const struct run *run)
{
	return event_is_wait(run->event) ? 0 : (double)run->total.period / run->work;
}

/* Without switch records, a long run may only have met a busy machine. */
static double own_elapsed_of(const struct run *run)
{
	const struct elapsed *elapsed = &run->index->elapsed;

	return elapsed->end > elapsed->start && !run->time.ranges.count && run->work == 1 &&
			       !run->figures.count
		       ? run_elapsed(run) - elapsed->preempted
		       : 0;
}

/* As a logarithm, so that half is as far off as double. */
static double distance_of(const struct run_figure *figure)
{
	return figure->median > 0 ? fabs(log(fmax(figure->value / figure->median, 1e-9))) : 0;
}

static void place_figures(struct pool *pool, struct run_figure *figures, uint32_t count)
{
	vote_vec votes = {0};

	for (uint32_t run = 0; run < count; run++)
		vec_push(pool, &votes, (struct vote){figures[run].value, 1});

	double median = (votes_quantile(&votes, 0.499) + votes_quantile(&votes, 0.501)) / 2;
	uint32_t outermost = count < FEWEST_RUNS ? 0 : GREATER(count / RUNS_FOR_EACH_ODD_ONE, 1U);

	for (uint32_t run = 0; run < count; run++)
		figures[run].median = median;
	while (outermost--) {
		struct run_figure *farthest = NULL;

		for (struct run_figure *figure = figures; figure < figures + count; figure++)
			if (!figure->is_outermost &&
			    (!farthest || distance_of(figure) > distance_of(farthest)))
				farthest = figure;
		if (farthest)
			farthest->is_outermost = true;
	}
}

/* Of the runs of all sides, but for the outermost. */
static double usual_deviation(const struct query *query, const struct run_figure *figures)
{
	double squares = 0, degrees = -(double)query->side_count;

	for (uint32_t run = 0; run < query->run_count; run++) {
		squares += figures[run].is_outermost ? 0 : pow(distance_of(&figures[run]), 2);
		degrees += !figures[run].is_outermost;
	}
	return fmax(sqrt(squares / fmax(degrees, 1)), LEAST_DEVIATION);
}

static void mark_odd_runs(struct query *query, double (*figure_of)(const struct run *),
			  const char *what, bool *is_odd)
{
	struct run_figure *figures =
		pool_new_array(query->pool, struct run_figure, query->run_count);

	for (uint32_t run = 0; run < query->run_count; run++)
		figures[run].value = figure_of(&query->runs[run]);
	for (const struct side *side = query->sides; side < query->sides + query->side_count;
	     side++)
		place_figures(query->pool, figures + (side->runs - query->runs), side->run_count);

	double deviation = usual_deviation(query, figures);

	for (uint32_t id = 0; id < query->run_count; id++) {
		const struct run *run = &query->runs[id];
		struct side *side = &query->sides[run->side];
		double samples = (double)query_total(query, run->side).samples / side->run_count;
		double least = figure_of == total_of ? 1 / sqrt(fmax(samples, 1))
						     : STRAY_WAIT_NS / fmax(figures[id].median, 1);
		struct odd_run odd = {run->path, figures[id].value / figures[id].median};

		if (is_odd[id] || !figures[id].is_outermost ||
		    (side->odd_runs.count + 1) * 2 >= side->run_count ||
		    distance_of(&figures[id]) <= ODD_DEVIATIONS * fmax(deviation, least))
			continue;
		is_odd[id] = true;
		vec_push(query->pool, &side->odd_runs, odd);
		warnings_add(
			query->warnings, "odd-run",
			"%s is left out, as its %s is %.2g times the median of its side. Record "
			"another in its place; if that recurs, the program itself varies",
			odd.path, what, odd.ratio);
	}
}

/*
 * A busy machine can delay a benchmark's line, so that its samples are not found. One such run
 * would leave only the totals to judge, so it is left out while the other runs are far more.
 */
static void remove_unplaced_runs(struct query *query)
{
	bool *is_unplaced = pool_new_array(query->pool, bool, query->run_count);
	uint32_t *counts = pool_new_array(query->pool, uint32_t, query->side_count);

	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		is_unplaced[run - query->runs] = run->has_foreign_samples;
		counts[run->side] += run->has_foreign_samples;
		if (counts[run->side] * RUNS_FOR_EACH_ODD_ONE > query->sides[run->side].run_count)
			return;
	}
	remove_runs(query, is_unplaced);
}

void stage_choose_runs(struct query *query)
{
	if (query->side_count < 2 || query->request->has_chosen_runs)
		return;
	remove_repeats(query);
	/*
	 * A benchmark is tested far out in the tail, where the spread that is left without the odd
	 * runs makes chance look significant.
	 */
	if (query->runs->figures.count) {
		remove_unplaced_runs(query);
		if (!(query->request->needs & NEED_NO_ODD_RUNS))
			return;
	}

	bool *is_odd = pool_new_array(query->pool, bool, query->run_count);

	mark_odd_runs(query, total_of, "cost", is_odd);
	mark_odd_runs(query, own_elapsed_of, "elapsed time", is_odd);
	remove_runs(query, is_odd);
}

double side_factor_of_odd_runs(const struct side *side)
{
	double sum = side->run_count;

	vec_each (odd, &side->odd_runs)
		sum += fmax(odd->ratio, 1);
	return sum / (double)(side->run_count + side->odd_runs.count);
}
