/* Scales the weights of a comparison's runs, where their samples alone would misstate a cost. */
#include <math.h>

#include "base/job.h"
#include "query/stages.h"

static void scale_weights(struct run *run, const double *factor_by_group, double factor)
{
	run->total.period = 0;
	for (size_t group = 0; group < run->samples->groups.count; group++) {
		struct weight *weight = &run->weights[group];
		double scaled = (double)weight->period * factor *
				(factor_by_group ? factor_by_group[group] : 1);

		weight->period = (uint64_t)fmin(round(scaled), 0x1p62);
		run->total.period += weight->period;
	}
}

/* The mean of a figure that each slice of the run has, over the time from `start` to `end`. */
static double mean_over(const struct elapsed *elapsed, const float *by_slice, uint64_t start,
			uint64_t end)
{
	size_t first = elapsed_slice(elapsed, start);
	size_t last = GREATER(elapsed_slice(elapsed, end), first);
	double sum = 0;

	for (size_t slice = first; slice <= last; slice++)
		sum += by_slice[slice];
	return sum / (double)(last - first + 1);
}

static void weigh_by_elapsed_time(const struct query *query, struct run *run)
{
	const struct elapsed *elapsed = &run->index->elapsed;
	const struct event_samples *samples = run->samples;
	bool is_wait = event_is_wait(run->event);

	/* Without switch records, all that is known is how many threads worked on average. */
	if (elapsed->end <= elapsed->start || !samples->times) {
		scale_weights(run, NULL, run_elapsed(run) / fmax((double)run->total.period, 1));
		return;
	}
	SCRATCH_POOL(scratch, query->pool);
	double *factors = pool_new_array(scratch, double, samples->groups.count);

	for (size_t i = 0; i < samples->count; i++) {
		uint64_t period = event_samples_period(samples, i), time = samples->times[i];
		double part =
			is_wait ? mean_over(elapsed, elapsed->blocked_per_wait, time, time + period)
				: elapsed->computing_per_cpu[elapsed_slice(elapsed, time)];

		job_poll_at(i);
		factors[samples->group_ids[i]] +=
			part * (double)period /
			fmax((double)samples->groups.items[samples->group_ids[i]].period, 1);
	}
	scale_weights(run, factors, 1);
}

void reweigh_to_work(struct run *run, double work)
{
	scale_weights(run, NULL, work / run->work);
	run->work = work;
}

double run_throttling_factor(const struct run *run)
{
	return event_follows_speed(run->event) && !event_is_derived(run->event)
		       ? 1 / (1 - profile_throttled_part(run->profile))
		       : 1;
}

void stage_reweigh(struct query *query)
{
	/* Paths of branches are summed from the samples themselves, and compare by their shares. */
	if (query->side_count < 2 || query->uses_branches)
		return;
	for (struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		if (run_throttling_factor(run) > 1)
			scale_weights(run, NULL, run_throttling_factor(run));
		if (query->request->in_elapsed_time)
			weigh_by_elapsed_time(query, run);
	}
}
