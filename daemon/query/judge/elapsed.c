#include "query/judge/elapsed.h"

#include <math.h>

#include "query/judge/conditions.h"

/* Fractions of the old elapsed time. A smaller change, even a sure one, decides nothing. */
#define LEAST_WAITING 0.01
#define LEAST_UNSAMPLED 0.05
/* These two tests come on top of those of the samples, so each has a part of one's false alarms. */
#define PARTS_OF_FALSE_ALARMS 3

static double blocked(const struct run *run)
{
	return run->index->elapsed.blocked;
}

static double preempted(const struct run *run)
{
	return run->index->elapsed.preempted;
}

static double computing(const struct run *run)
{
	return run_elapsed(run) - blocked(run) - preempted(run);
}

static double sampled(const struct run *run)
{
	return (double)run->samples->period;
}

static double mean_of(const struct query *query, uint32_t side,
		      double (*figure)(const struct run *))
{
	double sum = 0;

	for (uint32_t run = 0; run < query->sides[side].run_count; run++)
		sum += figure(&query->sides[side].runs[run]);
	return sum / query->sides[side].run_count;
}

static double change_of(const struct query *query, uint32_t side,
			double (*figure)(const struct run *))
{
	return mean_of(query, side, figure) - mean_of(query, 0, figure);
}

static bool asks_about_everything(const struct query *query, uint32_t side)
{
	const struct selection *selection = query->sides[side].selection;

	return !selection->event && !selection->comms.count && !selection->pids.count &&
	       !selection->tids.count && !selection->cpu && !selection_filters_stacks(selection) &&
	       !query->request->dsos.count && !query->request->symbols.count;
}

/*
 * A program that waits more and ends no later has only traded work for waiting, as one does that
 * keeps a pace, or that begins to use threads.
 */
static struct estimate test_figure(const struct query *query, uint32_t side,
				   const struct weight *by_run, double least_part)
{
	struct trial trial = judge_noise(query, side)->trial;
	double old = query_elapsed(query, 0);
	double net = change_of(query, side, computing) + change_of(query, side, blocked);

	trial.looks *= PARTS_OF_FALSE_ALARMS;
	struct noise noise = noise_of_measurements(query->pool, trial, old);
	struct estimate estimate = noise_test_measured(&noise, by_run);

	estimate.significant &=
		fabs(estimate.change) > least_part * old && net / estimate.change > 0.5;
	if (estimate.change > 0 && net < estimate.change / 2)
		estimate.ceiling -= estimate.change - fmax(net, 0);
	return estimate;
}

static struct estimate test_waiting(const struct query *query, uint32_t side)
{
	struct weight *by_run = pool_new_array(query->pool, struct weight, query->run_count);

	for (uint32_t run = 0; run < query->run_count; run++)
		by_run[run] = (struct weight){1, (uint64_t)blocked(&query->runs[run])};
	return test_figure(query, side, by_run, LEAST_WAITING);
}

/* Each run's computing is scaled to the old side's samples, which cancels the machine's speed. */
static struct estimate test_unsampled(const struct query *query, uint32_t side)
{
	struct weight *by_run = pool_new_array(query->pool, struct weight, query->run_count);
	double usual = mean_of(query, 0, sampled);

	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		/* Cycles follow the CPU's frequency, and few or lost samples say too little. */
		if (!event_is_clock(run->event) || profile_lost(run->profile) ||
		    !noise_can_tell(&run->total, 1))
			return (struct estimate){0};
		by_run[run - query->runs] = (struct weight){
			1, (uint64_t)(fmax(computing(run), 0) * usual / sampled(run))};
	}
	return test_figure(query, side, by_run, LEAST_UNSAMPLED);
}

struct elapsed_verdict elapsed_judge(const struct query *query, uint32_t side)
{
	struct elapsed_verdict verdict = {.is_known = conditions_lengths_compare(query, side)};

	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++)
		verdict.is_known &= run->index->elapsed.end > run->index->elapsed.start;
	if (!verdict.is_known)
		return verdict;
	verdict.change = change_of(query, side, run_elapsed);
	verdict.computing = change_of(query, side, computing);
	verdict.blocked = change_of(query, side, blocked);
	verdict.preempted = change_of(query, side, preempted);
	verdict.is_judged = asks_about_everything(query, 0) && asks_about_everything(query, side) &&
			    !event_is_wait(query->runs->event);
	if (verdict.is_judged) {
		verdict.waiting = test_waiting(query, side);
		verdict.unsampled = test_unsampled(query, side);
	}
	return verdict;
}
