/* How much of each side lies in changed code, and how much in unchanged code. */
#include "base/job.h"
#include "base/parallel.h"
#include "query/streams/flow.h"

struct summing {
	const struct flow *flow;
	double (*by_run)[CODE_CLASS_COUNT];
};

static enum code_class class_of(unsigned marks)
{
	if (marks & (MARK_EDITED | MARK_SET_ASIDE))
		return CODE_CHANGED;
	return marks & MARK_UNCHECKED ? CODE_UNCHECKED : CODE_UNCHANGED;
}

/* Without cycles each block weighs the same, and without a block the sampled code has it all. */
static void share_out(const struct flow_run *own, size_t sample, double *periods)
{
	const struct event_samples *samples = own->run->samples;
	const struct branch *branches = samples->branches.items;
	uint64_t cycles[CODE_CLASS_COUNT] = {0}, blocks[CODE_CLASS_COUNT] = {0}, all_cycles = 0,
		 all_blocks = 0;
	double period = (double)event_samples_period(samples, sample);

	for (size_t i = samples->branch_starts[sample]; i + 1 < samples->branch_starts[sample + 1];
	     i++) {
		enum code_class class = class_of(flow_marks_between(
			own, &own->spots[branches[i + 1].to], &own->spots[branches[i].from]));

		cycles[class] += branches[i].cycles;
		all_cycles += branches[i].cycles;
		blocks[class]++;
		all_blocks++;
	}
	if (!all_blocks) {
		uint32_t leaf = samples->groups.items[samples->group_ids[sample]].leaf;

		periods[class_of(own->spots[leaf].marks)] += period;
		return;
	}
	for (size_t class = 0; class < CODE_CLASS_COUNT; class ++)
		periods[class] += all_cycles ? period * (double)cycles[class] / (double)all_cycles
					     : period * (double)blocks[class] / (double)all_blocks;
}

static void sum_run(void *context, size_t index)
{
	const struct summing *summing = context;
	const struct flow_run *own = &summing->flow->runs[index];
	const struct run *run = own->run;
	double periods[CODE_CLASS_COUNT] = {0};

	if (summing->flow->query->uses_branches) {
		for (size_t sample = 0; sample < run->samples->count; sample++) {
			job_poll_at(sample);
			if (run_selects(run, sample))
				share_out(own, sample, periods);
		}
	} else {
		for (size_t i = 0; i < run->samples->groups.count; i++)
			periods[class_of(own->spots[run->samples->groups.items[i].leaf].marks)] +=
				(double)run->weights[i].period;
	}
	memcpy(summing->by_run[index], periods, sizeof(periods));
}

struct flow_summary flow_summarize(const struct flow *flow)
{
	const struct query *query = flow->query;
	struct summing summing = {
		flow, pool_array(query->pool, query->run_count, sizeof(*summing.by_run))};
	struct flow_summary summary = {0};

	parallel_each(query->run_count, sum_run, &summing);
	for (uint32_t run = 0; run < query->run_count; run++) {
		uint32_t side = query->runs[run].side;

		for (size_t class = 0; class < CODE_CLASS_COUNT; class ++)
			summary.periods[side][class] +=
				summing.by_run[run][class] / query->sides[side].run_count;
	}
	return summary;
}
