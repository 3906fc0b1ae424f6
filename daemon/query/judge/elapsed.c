#include "query/judge/elapsed.h"

#include <math.h>

#include "base/hash.h"
#include "query/compare.h"
#include "query/judge/conditions.h"
#include "query/judge/measure.h"
#include "query/samples_summary.h"

/* Fractions of the old elapsed time. A smaller change, even a sure one, decides nothing. */
#define LEAST_WAITING 0.01
#define LEAST_UNSAMPLED 0.05
/* These two tests come on top of those of the samples, so each has a part of one's false alarms. */
#define PARTS_OF_FALSE_ALARMS 3
/* Without switch records, threads show only if their number differs by at least this factor. */
#define NOTABLE_THREADS 1.5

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
	return (double)run->samples->period * run_throttling_factor(run);
}

/* Cycles follow the CPU's frequency, so the switch records stand in for them. 0 if unknown. */
static double cpu_time(const struct run *run)
{
	return event_is_clock(run->event) ? sampled(run) : run->index->elapsed.cpu_time;
}

/* How many threads with equal work would share it as evenly. */
static double working_threads(const struct query *query, const struct run *run)
{
	SCRATCH_POOL(scratch, query->pool);
	double *periods = pool_new_array(scratch, double, run->index->tasks.count), squares = 0;
	struct idmap task_of_tid = {.pool = scratch};
	const uint64_t *by_task = run_periods_of(scratch, run)->by_task;

	for (uint32_t task = 0; task < run->index->tasks.count; task++)
		periods[idmap_get_or_put(&task_of_tid, (uint32_t)run->index->tasks.items[task].tid,
					 task)] += (double)by_task[task];
	for (size_t task = 0; task < run->index->tasks.count; task++)
		squares += pow(periods[task], 2);
	return squares > 0 ? pow((double)run->flat_samples->period, 2) / squares : 1;
}

static bool threads_differ(const struct query *query, uint32_t side)
{
	double ratio = working_threads(query, query->sides[side].runs) /
		       working_threads(query, query->runs);

	return fmax(ratio, 1 / ratio) >= NOTABLE_THREADS;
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

	return !query->request->in_elapsed_time && !selection->event && !selection->comms.count &&
	       !selection->pids.count && !selection->tids.count && !selection->cpu &&
	       !selection_filters_stacks(selection) && !query->request->dsos.count &&
	       !query->request->symbols.count;
}

static struct estimate test_figure(const struct query *query, uint32_t side,
				   const struct weight *by_run, double least_part)
{
	struct trial trial = judge_noise(query, side)->trial;
	double old = measure_mean(query, 0, MEASURE_ELAPSED);

	trial.looks *= PARTS_OF_FALSE_ALARMS;
	struct noise noise = noise_of_measurements(query->pool, trial, old);
	struct estimate estimate = noise_test_measured(&noise, by_run);

	estimate.significant &= fabs(estimate.change) > least_part * old;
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
	double usual = mean_of(query, 0, cpu_time);

	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		/* Few or lost samples say too little. */
		if (cpu_time(run) <= 0 || profile_lost(run->profile) ||
		    !noise_can_tell(&run->total, 1))
			return (struct estimate){0};
		by_run[run - query->runs] = (struct weight){
			1, (uint64_t)(fmax(computing(run), 0) * usual / cpu_time(run))};
	}
	return test_figure(query, side, by_run, LEAST_UNSAMPLED);
}

struct elapsed_verdict elapsed_judge(const struct query *query, uint32_t side)
{
	bool lengths_compare = conditions_lengths_compare(query, side);
	struct elapsed_verdict verdict = {.is_known = lengths_compare};
	bool none_has_switches = true;

	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		bool has_switches = run->index->elapsed.end > run->index->elapsed.start;

		verdict.is_known &= has_switches;
		none_has_switches &= !has_switches && run_elapsed(run) > 0;
	}
	if (!verdict.is_known &&
	    !(lengths_compare && none_has_switches && event_is_clock(query->runs->event) &&
	      threads_differ(query, side)))
		return verdict;
	verdict.change = change_of(query, side, run_elapsed);
	verdict.computing = change_of(query, side, computing);
	verdict.blocked = change_of(query, side, blocked);
	verdict.preempted = change_of(query, side, preempted);
	verdict.is_judged = asks_about_everything(query, 0) && asks_about_everything(query, side) &&
			    !event_is_wait(query->runs->event) && compare_has_one_unit(query, side);
	if (verdict.is_judged) {
		verdict.own = measure_test(query, side, MEASURE_ELAPSED);
		verdict.waiting = test_waiting(query, side);
		verdict.unsampled = test_unsampled(query, side);
	}
	return verdict;
}

struct estimate elapsed_borne_out(const struct elapsed_verdict *elapsed, struct estimate part)
{
	double net = elapsed->own.change;

	if (net * part.change > pow(part.change, 2) / 2)
		return part;
	part.significant = false;
	if (part.change > 0) {
		part.ceiling -= part.change - fmax(net, 0);
		part.change = fmax(net, 0);
	}
	return part;
}

enum elapsed_say elapsed_say(const struct query *query, uint32_t side,
			     const struct elapsed_verdict *elapsed, double sampled_change)
{
	if (!elapsed->waiting.significant && !elapsed->unsampled.significant)
		return ELAPSED_FOLLOWS_SAMPLES;
	double by_samples = sampled_change * mean_of(query, side, computing) /
			    fmax(mean_of(query, side, sampled), 1);
	/* Unlike the change as measured, this sum is free of the machine's speed. */
	double sum = by_samples + elapsed->waiting.change + elapsed->unsampled.change;
	bool has_changed = elapsed->own.significant ||
			   elapsed_borne_out(elapsed, elapsed->waiting).significant ||
			   elapsed_borne_out(elapsed, elapsed->unsampled).significant;

	if (has_changed && sum * elapsed->own.change > 0)
		return sum > 0 ? ELAPSED_GREW : ELAPSED_FELL;
	/* A program that keeps a pace, or runs for a set time, waits less when it works more. */
	if (elapsed->waiting.significant || !elapsed->is_known)
		return ELAPSED_FOLLOWS_SAMPLES;
	return fmax(fabs(sum), fabs(elapsed->own.change)) <
			       LEAST_UNSAMPLED * measure_mean(query, 0, MEASURE_ELAPSED)
		       ? ELAPSED_STAYED
		       : ELAPSED_FOLLOWS_SAMPLES;
}
