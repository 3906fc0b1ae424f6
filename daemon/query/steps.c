/*
 * Levels the inlining of two builds. A sample goes to the innermost function of its inline chain
 * that ran out of line on any side: what both builds inline stays folded, what only one does is
 * pulled out.
 */
#include "base/job.h"
#include "query/context.h"
#include "query/memo.h"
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

struct levelling_of_side {
	const struct query *query;
	const struct side *side;
	bool with_callers;
};

static void add_presence(const struct levelling_of_side *levelling, const struct run *run,
			 struct presence *presence)
{
	const struct query *query = levelling->query;
	SCRATCH_POOL(scratch, query->pool);
	const uint64_t *counts = count_by_frame(scratch, run, levelling->with_callers);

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

/* The value is an id_vec. */
static struct error *list_called(struct pool *pool, void *context, const void **out)
{
	const struct levelling_of_side *levelling = context;
	size_t count = levelling->query->pairs.functions.count;
	SCRATCH_POOL(scratch, pool);
	struct presence *presence = pool_new_array(scratch, struct presence, count);
	id_vec *called = pool_new(pool, id_vec);

	for (uint32_t i = 0; i < levelling->side->run_count; i++)
		add_presence(levelling, &levelling->side->runs[i], presence);
	for (uint32_t id = 0; id < count; id++)
		if (presence[id].out_of_line >= FEWEST_SAMPLES &&
		    presence[id].out_of_line * SMALLEST_PART >= presence[id].anywhere)
			vec_push(pool, called, id);
	*out = called;
	return NULL;
}

static void unfold_what_a_side_calls(struct query *query, const struct side *side)
{
	struct levelling_of_side levelling = {
		query, side,
		query->request->needs & (NEED_STACKS | NEED_BRANCHES) || side->selection->context};
	struct memo_key key = memo_key_on(query->pool, query->pairing);

	query_add_samples_to_key(&key, query);
	memo_key_add(&key, side - query->sides);
	memo_key_add(&key, levelling.with_callers);
	const id_vec *called = memo_value(memo_require(query->pool, &key, list_called, &levelling));

	vec_each (id, called)
		query->pairs.functions.items[*id].unfolded = true;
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

struct steps_of_run {
	uint32_t *first_step;
	struct step *steps;
};

static struct steps_of_run make_steps(struct pool *pool, const struct query *query,
				      const struct run *run)
{
	const struct index *index = run->index;
	size_t count = 0;

	for (uint32_t dso = 0; dso < profile_dso_count(run->profile); dso++)
		count += run->dsos[dso].names ? run->dsos[dso].names->levels.count : 0;
	struct steps_of_run made = {pool_new_array(pool, uint32_t, index->frames.count + 1),
				    pool_new_array(pool, struct step, count)};
	struct step *step = made.steps;

	for (size_t id = 0; id < index->frames.count; id++) {
		const struct frame *frame = &index->frames.items[id];
		const struct run_dso *dso = &run->dsos[frame->dso];

		job_poll_at(id);
		if (dso->names && frame->rank < dso->names->frame_count)
			step = add_steps(query, dso, frame->rank, step);
		made.first_step[id + 1] = (uint32_t)(step - made.steps);
	}
	return made;
}

static struct error *make_all_steps(struct pool *pool, void *context, const void **out)
{
	const struct query *query = context;
	struct steps_of_run *by_run = pool_new_array(pool, struct steps_of_run, query->run_count);

	for (uint32_t i = 0; i < query->run_count; i++)
		by_run[i] = make_steps(pool, query, &query->runs[i]);
	*out = by_run;
	return NULL;
}

void stage_make_steps(struct query *query)
{
	struct memo_key key = memo_key_on(query->pool, query->pairing);

	vec_each (pair, &query->pairs.functions)
		buffer_add_char(&key.bytes, pair->unfolded ? 1 : 0);
	query->stepping = memo_require(query->pool, &key, make_all_steps, query);
	const struct steps_of_run *by_run = memo_value(query->stepping);

	for (uint32_t i = 0; i < query->run_count; i++) {
		query->runs[i].first_step = by_run[i].first_step;
		query->runs[i].steps = by_run[i].steps;
	}
}
