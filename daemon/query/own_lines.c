/*
 * Charges the time of libraries and of the kernel to the user's own line that called them: each
 * stack is cut after its innermost frame of the user's code, and each such frame's inline chain
 * after its innermost level of that code.
 */
#include "base/job.h"
#include "query/context.h"
#include "query/explain/own_code.h"
#include "query/stages.h"
#include "symbols/elf/plt.h"
#include "symbols/jit/jit_sources.h"

/* Code without lines is judged by its binary. What a runtime compiled is taken as the user's. */
static bool is_own_binary(const struct query *query, const struct run *run, uint32_t id)
{
	const struct dso *dso = profile_dso(run->profile, id);
	const struct binary *binary = run->dsos[id].binding->binary;

	if (dso->in_kernel || dso_is_jit(dso))
		return !dso->in_kernel;
	return binary && *dso->name != '[' && !path_is_of_system(dso->code.path) &&
	       !(query->hides_runtimes && dso_name_is_runtime(dso->name));
}

/* A linker's stub is the first step of a call into a library. */
static bool is_stub(const struct run_dso *dso, const struct frame *frame)
{
	uint32_t symbol = dso->names->symbols[frame->rank];
	const char *name =
		symbol == NO_ID ? NULL : binary_symbol(dso->binding->binary, symbol)->linkage_name;

	return name && (ends_with(name, "@plt") || same_text(name, PLT_HEADER_NAME));
}

/* How many of a frame's steps there are up to the innermost of the user's code; 0 if none is. */
static uint32_t count_own_steps(const struct run *run, const struct frame *frame)
{
	const struct run_dso *dso = &run->dsos[frame->dso];
	uint32_t end = dso->names->first_level[frame->rank + 1];
	/* Where a runtime names sources, what has none is code that it made up. */
	bool needs_source =
		binary_is_jit(dso->binding->binary) && functions_have_lines(dso->binding->binary);

	if (is_stub(dso, frame))
		return 0;
	for (uint32_t i = dso->names->first_level[frame->rank]; i < end; i++) {
		uint32_t position = dso->names->levels.items[i].position;

		if (position == NO_ID
			    ? !needs_source
			    : source_file_is_own(dso->names->positions.items[position].file,
						 dso->binding->binary))
			return end - i;
	}
	return 0;
}

/* Returns, by frame, whether it has code of the user's. */
static const bool *cut_inline_chains(struct pool *pool, const struct query *query, struct run *run)
{
	size_t frames = run->index->frames.count;
	bool *is_own = pool_new_array(pool, bool, frames);
	bool *own_binaries = pool_new_array(pool, bool, profile_dso_count(run->profile));
	uint32_t *first_step = pool_new_array(query->pool, uint32_t, frames + 1), kept = 0;
	struct step *steps = pool_new_array(query->pool, struct step, run->first_step[frames]);

	for (uint32_t dso = 0; dso < profile_dso_count(run->profile); dso++)
		own_binaries[dso] = run->dsos[dso].binding && is_own_binary(query, run, dso);
	for (size_t id = 0; id < frames; id++) {
		const struct frame *frame = &run->index->frames.items[id];
		uint32_t first = run->first_step[id], all = run->first_step[id + 1] - first;
		uint32_t own = all && own_binaries[frame->dso] ? count_own_steps(run, frame) : 0;

		job_poll_at(id);
		is_own[id] = own > 0;
		first_step[id] = kept;
		for (uint32_t i = 0; i < (own ? own : all); i++)
			steps[kept++] = run->steps[first + i];
	}
	first_step[frames] = kept;
	run->first_step = first_step;
	run->steps = steps;
	return is_own;
}

static bool ends_in_context(const struct query *query, const struct run *run, uint32_t node)
{
	struct context_walk walk = context_walk_node(query, run, node);

	while (context_walk_next(&walk))
		continue;
	return walk.inside;
}

/* Returns how many samples have code of the user's on their stack. */
static uint64_t cut_stacks_at_own_code(const struct query *query, struct run *run)
{
	SCRATCH_POOL(scratch, query->pool);
	const bool *is_own = cut_inline_chains(scratch, query, run);
	const struct trie_node *nodes = run->stacks->nodes.items;
	uint32_t *innermost_own = pool_ids(scratch, run->stacks->nodes.count);
	struct event_samples *samples = pool_copy(query->pool, run->samples, sizeof(*samples));
	bool is_flat = !(query->request->needs & (NEED_STACKS | NEED_BRANCHES));
	uint64_t charged = 0;

	for (uint32_t node = TRIE_ROOT + 1; node < run->stacks->nodes.count; node++)
		innermost_own[node] =
			is_own[nodes[node].label] ? node : innermost_own[nodes[node].parent];
	samples->groups.items = pool_copy(query->pool, samples->groups.items,
					  samples->groups.count * sizeof(struct group));
	run->samples = samples;
	for (size_t i = 0; i < samples->groups.count; i++) {
		struct group *group = &samples->groups.items[i];
		uint32_t *stack = run->cut_stacks ? &run->cut_stacks[i] : &group->stack;

		job_poll_at(i);
		if (innermost_own[*stack] != NO_ID) {
			*stack = innermost_own[*stack];
			group->leaf = nodes[*stack].label;
			charged += group->samples;
		}
		/* The stack filter could not yet know which function is the sample's own. */
		if (is_flat && run->context_states && !ends_in_context(query, run, *stack))
			run->weights[i] = (struct weight){0};
	}
	return charged;
}

void stage_charge_own_code(struct query *query)
{
	for (struct run *run = query->runs; run < query->runs + query->run_count; run++)
		if (!cut_stacks_at_own_code(query, run) && run->samples->count)
			warnings_add(
				query->warnings, "no-own-code",
				"no stack of %s has code from outside the system's folders, so "
				"--own-code changes nothing; check that its binaries were "
				"found, with 'perfq info'",
				run->path);
}
