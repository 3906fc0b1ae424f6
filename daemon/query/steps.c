/*
 * Levels the inlining of two builds. A sample goes to the innermost function of its inline chain
 * that ran out of line on any side: what both builds inline stays folded, what only one does is
 * pulled out.
 */
#include "base/job.h"
#include "query/context.h"
#include "query/stages.h"
#include "symbols/jit/jit_sources.h"

/* Less than this much out of line is a stray, on which the rows must not depend. */
enum {
	FEWEST_SAMPLES = 3,
	SMALLEST_PART = 50
};

struct presence {
	uint64_t out_of_line, anywhere;
};

/* Before any filter, so that rows hold still under filters. */
static uint64_t *count_by_frame(struct pool *pool, const struct run *run, bool with_callers)
{
	const struct trie *stacks = &run->index->stacks;
	uint64_t *by_frame = pool_new_array(pool, uint64_t, run->index->frames.count);

	if (!with_callers) {
		vec_each (group, &run->flat_samples->groups)
			by_frame[group->leaf] += group->samples;
		return by_frame;
	}
	uint32_t *by_node = pool_new_array(pool, uint32_t, stacks->nodes.count);

	vec_each (group, &run->samples->groups)
		by_node[group->stack] += group->samples;
	for (size_t node = stacks->nodes.count - 1; node > TRIE_ROOT; node--) {
		by_node[stacks->nodes.items[node].parent] += by_node[node];
		by_frame[stacks->nodes.items[node].label] += by_node[node];
	}
	vec_each (branch, &run->samples->branches)
		by_frame[branch->from]++;
	return by_frame;
}

static void add_presence(const struct query *query, const struct run *run,
			 struct presence *presence)
{
	SCRATCH_POOL(scratch, query->pool);
	bool with_callers = query->request->needs & (NEED_STACKS | NEED_BRANCHES) ||
			    query->sides[run->side].selection->context;
	const uint64_t *counts = count_by_frame(scratch, run, with_callers);

	for (uint32_t id = 0; id < run->index->frames.count; id++) {
		const struct frame *frame = &run->index->frames.items[id];
		const struct run_dso *dso = &run->dsos[frame->dso];

		if (!counts[id] || !query->pairs.binaries.items[dso->binary].rebuilt)
			continue;
		const struct level *levels = dso->names->levels.items;
		uint32_t outermost = dso->names->first_level[frame->rank + 1] - 1;

		for (uint32_t level = dso->names->first_level[frame->rank]; level <= outermost;
		     level++)
			presence[dso->functions[levels[level].entry]].anywhere += counts[id];
		presence[dso->functions[levels[outermost].entry]].out_of_line += counts[id];
	}
}

static void unfold_what_a_side_calls(struct query *query, const struct side *side)
{
	SCRATCH_POOL(scratch, query->pool);
	struct presence *presence =
		pool_new_array(scratch, struct presence, query->pairs.functions.count);

	for (uint32_t i = 0; i < side->run_count; i++)
		add_presence(query, &side->runs[i], presence);
	for (size_t id = 0; id < query->pairs.functions.count; id++)
		if (presence[id].out_of_line >= FEWEST_SAMPLES &&
		    presence[id].out_of_line * SMALLEST_PART >= presence[id].anywhere)
			query->pairs.functions.items[id].unfolded = true;
}

static bool is_always_inlined(const struct query *query, const struct function_pair *pair)
{
	for (uint32_t side = 0; side < query->side_count; side++)
		if (pair->sides[side].entry && !pair->sides[side].inlined)
			return false;
	return true;
}

/* A name that only inlined code has would otherwise find nothing. */
static void unfold_if_always_inlined(struct query *query, const char *name)
{
	id_vec called = pairs_functions_called(query, name);

	vec_each (id, &called)
		if (!is_always_inlined(query, &query->pairs.functions.items[*id]))
			return;
	vec_each (id, &called)
		query->pairs.functions.items[*id].unfolded = true;
}

void stage_level_inlining(struct query *query)
{
	bool any_rebuilt = false;

	vec_each (binary, &query->pairs.binaries)
		any_rebuilt |= binary->rebuilt;
	vec_each (pair, &query->pairs.functions) {
		uint32_t id = (uint32_t)(pair - query->pairs.functions.items);

		/* What a JIT inlines differs from run to run, and within one. */
		pair->unfolded = query->request->unfold_inlining ||
				 (!query->request->by_name &&
				  binary_is_jit(pairs_last_function(query, id)->binary));
	}
	for (uint32_t side = 0; side < query->side_count; side++) {
		const char *context = query->sides[side].selection->context;
		struct interner words = context_words(query->pool, context ? context : "");

		if (any_rebuilt && !query->request->by_name)
			unfold_what_a_side_calls(query, &query->sides[side]);
		for (uint32_t word = 0; word < words.keys.count; word++)
			unfold_if_always_inlined(query, interner_get(&words, word));
	}
	if (query->request->subject)
		unfold_if_always_inlined(query, query->request->subject);
}

static struct step *add_steps(const struct query *query, const struct run_dso *dso, uint32_t rank,
			      struct step *step)
{
	const struct names *names = dso->names;
	uint32_t innermost = names->first_level[rank], end = names->first_level[rank + 1],
		 credited = NO_ID;

	for (uint32_t i = end; i-- > innermost;) {
		struct level level = names->levels.items[i];
		uint32_t function = dso->functions[level.entry];
		/* gcc describes a split-off part of a function as that function, inlined into
		 * itself. */
		bool enters =
			credited == NO_ID || (query->pairs.functions.items[function].unfolded &&
					      level.entry != ENTRY_UNNAMED && function != credited);

		if (enters)
			credited = function;
		*step++ = (struct step){
			credited,
			dso->lines && level.position != NO_ID ? dso->lines[level.position] : NO_ID,
			enters};
	}
	return step;
}

static void make_steps(const struct query *query, struct run *run)
{
	const struct index *index = run->index;
	size_t count = 0;

	for (uint32_t dso = 0; dso < profile_dso_count(run->profile); dso++)
		count += run->dsos[dso].names ? run->dsos[dso].names->levels.count : 0;
	run->steps = pool_new_array(query->pool, struct step, count);
	run->first_step = pool_new_array(query->pool, uint32_t, index->frames.count + 1);

	struct step *step = run->steps;

	for (size_t id = 0; id < index->frames.count; id++) {
		const struct frame *frame = &index->frames.items[id];
		const struct run_dso *dso = &run->dsos[frame->dso];

		job_poll_at(id);
		if (dso->names && frame->rank < dso->names->frame_count)
			step = add_steps(query, dso, frame->rank, step);
		run->first_step[id + 1] = (uint32_t)(step - run->steps);
	}
}

void stage_make_steps(struct query *query)
{
	for (uint32_t i = 0; i < query->run_count; i++)
		make_steps(query, &query->runs[i]);
}
