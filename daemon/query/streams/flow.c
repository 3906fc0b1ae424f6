#include "query/streams/flow.h"

#include "base/job.h"

const char *flow_status_name(enum flow_status status)
{
	static const char *const names[] = {"matched", "changed", "old_only", "new_only"};

	return names[status];
}

static bool line_is_edited(const struct query *query, uint32_t line)
{
	return line != NO_ID && query->pairs.lines.items[line].status != LINE_UNCHANGED;
}

bool flow_site_is_edited(const struct flow *flow, uint32_t site)
{
	return line_is_edited(flow->query, flow->sites.items[site].line);
}

static bool line_was_compared(const struct query *query, uint32_t line)
{
	if (line == NO_ID)
		return false;
	const struct line_pair *pair = &query->pairs.lines.items[line];
	const struct file_member *files = query->pairs.files.items[pair->file].sides;

	return pair->mapped && files[0].file && files[query->side_count - 1].file;
}

/* Every level of an inline chain counts, folded or not. */
static unsigned marks_of(const struct flow *flow, const struct run *run, uint32_t frame_id)
{
	const struct query *query = flow->query;
	const struct frame *frame = &run->index->frames.items[frame_id];
	const struct run_dso *dso = &run->dsos[frame->dso];
	struct steps steps = run_steps(run, frame_id);
	unsigned marks = 0;

	for (const struct step *step = steps.first; step <= steps.last; step++)
		if (line_is_edited(query, step->line))
			marks |= MARK_EDITED;
	for (uint32_t i = dso->names->first_level[frame->rank];
	     i < dso->names->first_level[frame->rank + 1]; i++)
		if (flow->function_changes[dso->functions[dso->names->levels.items[i].entry]])
			marks |= MARK_SET_ASIDE;
	if (flow->builds_differ[dso->binary] && !line_was_compared(query, steps.first->line))
		marks |= MARK_UNCHECKED;
	return marks;
}

static void make_spots(const struct flow *flow, struct flow_run *own)
{
	const struct run *run = own->run;

	own->spots = pool_new_array(flow->query->pool, struct spot, run->index->frames.count);
	for (uint32_t frame = 0; frame < run->index->frames.count; frame++) {
		struct code_point point = run_code_point(run, frame);

		job_poll_at(frame);
		own->spots[frame] = (struct spot){
			.address = point.address,
			.dso = run->index->frames.items[frame].dso,
			.symbol = point.symbol,
			.marks = (uint8_t)marks_of(flow, run, frame),
			.is_entry =
				point.symbol != NO_ID &&
				binary_symbol(point.binary, point.symbol)->start == point.address};
	}
}

static bool run_has_cycles(const struct run *run)
{
	const struct event_samples *samples = run->samples;

	for (size_t sample = 0; sample < samples->count; sample++) {
		size_t newest = samples->branch_starts[sample];

		job_poll_at(sample);
		if (newest < samples->branch_starts[sample + 1] &&
		    samples->branches.items[newest].cycles)
			return true;
	}
	return false;
}

static void review_branches(struct flow *flow, struct flow_run *own)
{
	const struct run *run = own->run;
	struct warnings *warnings = flow->query->warnings;
	const uint64_t privilege_levels = BRANCH_ANY - 1;

	/* Branch stacks that were made from a trace name no kind. */
	own->has_every_branch = run->event->branch_type & BRANCH_ANY ||
				!(run->event->branch_type & ~(privilege_levels | BRANCH_HW_INDEX));
	if (!own->has_every_branch)
		warnings_add(warnings, "filtered-branches",
			     "%s has only some kinds of branch, so what ran between two of them is "
			     "unknown; record it with `perf record -b`",
			     run->path);
	if (run_has_cycles(run))
		return;
	flow->has_cycles[run->side] = false;
	warnings_add(warnings, "no-cycles",
		     "the branches of %s have no cycle counts, so only counts are shown; record on "
		     "a CPU that times its branches, such as Intel's since Skylake",
		     run->path);
}

static void warn_of_offsets(const struct flow *flow, const struct run *run)
{
	for (uint32_t id = DSO_UNKNOWN_KERNEL + 1; id < profile_dso_count(run->profile); id++) {
		const struct run_dso *own = &run->dsos[id];
		const struct dso *dso = profile_dso(run->profile, id);

		if (own->names && flow->builds_differ[own->binary] &&
		    !own->names->positions.count && dso->code.kind != CODE_JIT)
			warnings_add(flow->query->warnings, "compared-by-offset",
				     "%s may differ between the recordings and one has no lines "
				     "for it, so its code pairs by offset, which any edit can "
				     "upset; keep both binaries, built with -g",
				     dso->name);
	}
}

struct flow_build {
	const struct run *run;
	uint32_t dso;
};

static bool is_one_build(struct flow_build a, struct flow_build b)
{
	const struct binary *binary = a.run->dsos[a.dso].binding->binary;

	return a.run->profile == b.run->profile ||
	       (binary && binary == b.run->dsos[b.dso].binding->binary) ||
	       build_id_equal(&profile_dso(a.run->profile, a.dso)->code.build_id,
			      &profile_dso(b.run->profile, b.dso)->code.build_id);
}

/* The matcher knows only of binaries that are at hand. Those that are gone may differ too. */
static void compare_builds(struct flow *flow)
{
	const struct query *query = flow->query;
	struct flow_build *old =
		pool_new_array(query->pool, struct flow_build, query->pairs.binaries.count);

	flow->builds_differ = pool_new_array(query->pool, bool, query->pairs.binaries.count);
	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++)
		for (uint32_t id = 0; id < profile_dso_count(run->profile); id++) {
			uint32_t pair = run->dsos[id].binary;
			struct flow_build build = {run, id};

			if (!run->dsos[id].binding)
				continue;
			if (run->side == 0)
				old[pair] = build;
			else if (old[pair].run)
				flow->builds_differ[pair] |=
					query->pairs.binaries.items[pair].rebuilt ||
					!is_one_build(old[pair], build);
		}
}

struct flow *flow_open(struct query *query, struct flow_request request)
{
	struct flow *flow = pool_new(query->pool, struct flow);

	*flow = (struct flow){query, request,
			      pool_new_array(query->pool, struct flow_run, query->run_count),
			      .has_cycles = {query->uses_branches, query->uses_branches}};
	compare_builds(flow);
	flow_find_changed_functions(flow);
	for (uint32_t i = 0; i < query->run_count; i++) {
		flow->runs[i].run = &query->runs[i];
		make_spots(flow, &flow->runs[i]);
		warn_of_offsets(flow, &query->runs[i]);
		if (query->uses_branches)
			review_branches(flow, &flow->runs[i]);
	}
	flow_find_sites(flow);
	if (query->uses_branches)
		flow_count_edits(flow);
	for (size_t i = 0; i < request.changed_functions.count; i++)
		if (!flow->names_found[i])
			warnings_add(query->warnings, "unknown-function",
				     "the changed function `%s` occurs in no recording; `perfq "
				     "match` lists the names",
				     request.changed_functions.items[i]);
	return flow;
}
