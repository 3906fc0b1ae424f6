/*
 * Profiles from production cover as much time, and as many machines, as someone asked for. Where
 * that is what tells two sides apart, their costs are made those of a second, or of equal work.
 */
#include <math.h>

#include "query/judge/statistics.h"
#include "query/stages.h"

/* Lengths that differ by less than this factor are alike. */
#define UNLIKE_LENGTH 1.1
/* Profilers are run for a multiple of these seconds, and overrun it by at most so much. */
#define SET_TIME_STEP 5.0
#define OVERRUN_SECONDS 0.25
#define OVERRUN_FRACTION 0.01
/* The machine's speed does not change all functions by this factor. */
#define UNLIKE_WORK 1.5
/* The part of the functions that may stay behind, while the others grow or shrink together. */
#define STRAGGLERS 0.2
/* As in the judge's own votes, so that one large function does not decide. */
#define SPREAD_OF_VOTE 0.05
#define LEAST_VOTING_SHARE 0.005

enum {
	FEWEST_VOTING_SAMPLES = 5
};

static bool may_differ_in_length(const struct query *query)
{
	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		const struct selection *selection = query->sides[run->side].selection;

		if (!run->event->imported || run->event->imported->is_a_level || selection->time ||
		    selection->work > 0 || (run->side && run->profile == query->runs->profile) ||
		    !event_counts_the_same(run->event, query->runs->event))
			return false;
	}
	return query->side_count > 1 && !query->request->per_second;
}

static bool have_unlike_set_times(const struct query *query)
{
	double shortest = INFINITY, longest = 0;

	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		double seconds = run_elapsed(run) / 1e9;

		if (seconds < SET_TIME_STEP ||
		    fmod(seconds, SET_TIME_STEP) > OVERRUN_SECONDS + OVERRUN_FRACTION * seconds)
			return false;
		shortest = fmin(shortest, seconds);
		longest = fmax(longest, seconds);
	}
	return longest > UNLIKE_LENGTH * shortest;
}

/* 0 if the function is too small on this side to have a vote. */
static double voting_samples(const struct query *query, uint32_t side, struct weight sum)
{
	if (!query_counts_samples(query))
		return query_share(query, side, sum) >= 100 * LEAST_VOTING_SHARE ? INFINITY : 0;
	return sum.samples >= FEWEST_VOTING_SAMPLES ? (double)sum.samples : 0;
}

/* The large factor by which nearly all functions of the side differ from the first's; else 1. */
static double common_factor(struct pool *pool, const struct query *query,
			    const struct weight *functions, uint32_t side)
{
	vote_vec votes = {0};

	for (size_t i = 0; i < query->pairs.functions.count; i++, functions += query->run_count) {
		struct weight old = query_sum(query, 0, functions);
		struct weight new = query_sum(query, side, functions);
		double samples =
			fmin(voting_samples(query, 0, old), voting_samples(query, side, new));

		if (samples > 0 && old.period && new.period)
			vec_push(pool, &votes,
				 (struct vote){log(query_mean_period(query, side, new) /
						   query_mean_period(query, 0, old)),
					       1 / (1 / samples + pow(SPREAD_OF_VOTE, 2))});
	}
	double middle = votes_quantile(&votes, 0.5);
	double laggard = votes_quantile(&votes, middle > 0 ? STRAGGLERS : 1 - STRAGGLERS);

	return votes.count > 1 && fabs(middle) >= log(UNLIKE_WORK) && laggard / middle > 0.5
		       ? exp(votes_robust_mean(&votes))
		       : 1;
}

static bool all_have_lengths(const struct query *query)
{
	for (uint32_t run = 0; run < query->run_count; run++)
		if (run_elapsed(&query->runs[run]) <= 0)
			return false;
	return true;
}

static struct error *compare_by_the_second(struct query *query, uint32_t side, bool is_guess)
{
	struct query_request *request = pool_copy(query->pool, query->request, sizeof(*request));

	request->per_second = true;
	query->request = request;
	query->evened_by_guess = is_guess;
	for (uint32_t i = 0; i < query->side_count; i++)
		query->sides[i].work = 0;
	warnings_add(
		query->warnings, "unlike-length",
		"the profiles cover %.1f s and %.1f s, so costs are compared by the second. If "
		"each did the same work, give --work 1 to compare their totals",
		query_elapsed(query, 0) / 1e9, query_elapsed(query, side) / 1e9);
	return stage_measure_work(query);
}

static void compare_by_share(struct query *query, uint32_t id, double factor)
{
	struct side *side = &query->sides[id];

	side->work *= factor;
	for (uint32_t run = 0; run < side->run_count; run++)
		side->runs[run].work *= factor;
	query->is_by_share = query->evened_by_guess = true;
	warnings_add(
		query->warnings, "unlike-length",
		"%s does not say how long it lasted, and nearly every function costs %.2f times "
		"as much in it. Its costs are divided by that, and so compared by share. If each "
		"side did the same work, give --work 1 to compare their totals",
		side->runs->path, factor);
}

struct error *stage_even_lengths(struct query *query)
{
	if (!may_differ_in_length(query))
		return NULL;
	if (have_unlike_set_times(query))
		return compare_by_the_second(query, query->side_count - 1, false);
	SCRATCH_POOL(scratch, query->pool);
	const struct weight *functions = query_function_weights(scratch, query);

	for (uint32_t side = 1; side < query->side_count; side++) {
		double factor = common_factor(scratch, query, functions, side);

		if (factor == 1)
			continue;
		if (!all_have_lengths(query))
			compare_by_share(query, side, factor);
		else if (log(query_elapsed(query, side) / query_elapsed(query, 0)) / log(factor) >
			 0.5)
			return compare_by_the_second(query, side, true);
	}
	return NULL;
}
