/* The filters that look at a sample's whole stack, or at all of its branches. */
#include "base/job.h"
#include "query/context.h"
#include "query/regex.h"
#include "query/stages.h"

enum {
	IN_FOCUS = 1,
	IGNORED = 2,
	IN_CONTEXT = 4
};

static void cut_stacks(struct pool *pool, struct run *run, uint32_t max_depth)
{
	const struct trie_node *nodes = run->stacks->nodes.items;
	struct trie *cut = pool_new(pool, struct trie);
	id_vec frames = {0};

	trie_init(cut, pool);
	run->cut_stacks = pool_new_array(pool, uint32_t, run->samples->groups.count);
	for (size_t group = 0; group < run->samples->groups.count; group++) {
		uint32_t node = run->samples->groups.items[group].stack;

		job_poll();
		for (; node != TRIE_ROOT && frames.count < max_depth; node = nodes[node].parent)
			vec_push(pool, &frames, nodes[node].label);
		for (node = TRIE_ROOT; frames.count;)
			node = trie_child(cut, node, frames.items[--frames.count]);
		run->cut_stacks[group] = node;
	}
	trie_freeze(cut);
	run->stacks = cut;
}

static bool pair_matches(const struct query *query, const struct function_pair *pair,
			 struct regex *regex)
{
	const char *tried = NULL;

	for (uint32_t side = 0; side < query->side_count; side++) {
		const struct name_entry *entry = pair->sides[side].entry;

		if (!entry || !entry->name || same_text(entry->name, tried))
			continue;
		if (regex_matches(regex, entry->name))
			return true;
		tried = entry->name;
	}
	return false;
}

static struct error *mark_functions(const struct query *query, const char *what,
				    const char *pattern, uint8_t mark, uint8_t *marks)
{
	struct regex *regex;

	if (!pattern)
		return NULL;
	TRY(regex_compile(query->pool, what, pattern, &regex));
	for (size_t id = 0; id < query->pairs.functions.count; id++)
		if (pair_matches(query, &query->pairs.functions.items[id], regex))
			marks[id] |= mark;
	return NULL;
}

/* Every function of an inline chain counts, folded or not. */
static uint8_t *mark_frames(struct pool *pool, const struct run *run, const uint8_t *function_marks)
{
	uint8_t *marks = pool_new_array(pool, uint8_t, run->index->frames.count);

	for (size_t id = 0; id < run->index->frames.count; id++) {
		const struct frame *frame = &run->index->frames.items[id];
		const struct run_dso *dso = &run->dsos[frame->dso];

		for (uint32_t i = dso->names->first_level[frame->rank];
		     i < dso->names->first_level[frame->rank + 1]; i++)
			marks[id] |=
				function_marks[dso->functions[dso->names->levels.items[i].entry]];
	}
	return marks;
}

static uint8_t follow_context(const struct query *query, struct run *run, uint32_t node,
			      bool anywhere)
{
	struct context_walk walk = context_walk_node(query, run, node);
	bool inside = false;

	while (context_walk_next(&walk))
		inside = walk.inside || (anywhere && inside);
	run->context_states[node] = walk.state;
	return inside ? IN_CONTEXT : 0;
}

static uint8_t *mark_stacks(const struct query *query, struct run *run, const uint8_t *frame_marks)
{
	size_t count = run->stacks->nodes.count;
	uint8_t *marks = pool_new_array(query->pool, uint8_t, count);
	bool anywhere =
		query->request->needs & (NEED_STACKS | NEED_BRANCHES) || query->request->own_code;
	uint8_t inherited = IN_FOCUS | IGNORED | (anywhere ? IN_CONTEXT : 0);

	if (query->sides[run->side].context)
		run->context_states = pool_new_array(query->pool, uint32_t, count);
	for (uint32_t node = TRIE_ROOT + 1; node < count; node++) {
		struct trie_node link = run->stacks->nodes.items[node];

		job_poll_at(node);
		marks[node] = (marks[link.parent] & inherited) | frame_marks[link.label];
		if (run->context_states)
			marks[node] |= follow_context(query, run, node, anywhere);
	}
	return marks;
}

static bool passes(const struct selection *selection, uint8_t marks)
{
	return !(marks & IGNORED) && (!selection->focus || marks & IN_FOCUS) &&
	       (!selection->context || marks & IN_CONTEXT);
}

/* The samples of one group have different branches, so here each is tested on its own. */
static void filter_by_branches(const struct query *query, struct run *run,
			       const uint8_t *frame_marks, const uint8_t *stack_marks)
{
	const struct event_samples *samples = run->samples;
	struct weight *weights = pool_new_array(query->pool, struct weight, samples->groups.count);
	bool *dropped = pool_new_array(query->pool, bool, samples->count);

	for (size_t sample = 0; sample < samples->count; sample++) {
		uint32_t group = samples->group_ids[sample];
		uint8_t marks = stack_marks[run_stack(run, group)];

		job_poll_at(sample);
		for (size_t i = samples->branch_starts[sample];
		     i < samples->branch_starts[sample + 1]; i++)
			marks |= frame_marks[samples->branches.items[i].from] |
				 frame_marks[samples->branches.items[i].to];
		dropped[sample] = !run_selects(run, sample) ||
				  !passes(query->sides[run->side].selection, marks);
		if (!dropped[sample])
			weight_add(&weights[group],
				   (struct weight){1, event_samples_period(samples, sample)});
	}
	run->weights = weights;
	run->dropped = dropped;
}

static struct error *filter_side(struct query *query, struct side *side)
{
	const struct selection *selection = side->selection;
	uint8_t *function_marks =
		pool_new_array(query->pool, uint8_t, query->pairs.functions.count);

	TRY(mark_functions(query, "focus", selection->focus, IN_FOCUS, function_marks));
	TRY(mark_functions(query, "ignore", selection->ignore, IGNORED, function_marks));
	if (selection->context)
		side->context = context_create(query, selection->context);
	for (struct run *run = side->runs; run < side->runs + side->run_count; run++) {
		const uint8_t *frame_marks = mark_frames(query->pool, run, function_marks);
		const uint8_t *stack_marks = mark_stacks(query, run, frame_marks);

		if (query->uses_branches) {
			filter_by_branches(query, run, frame_marks, stack_marks);
			continue;
		}
		for (size_t group = 0; group < run->samples->groups.count; group++)
			if (!passes(selection, stack_marks[run_stack(run, group)]))
				run->weights[group] = (struct weight){0};
	}
	return NULL;
}

struct error *stage_filter_stacks(struct query *query)
{
	for (uint32_t i = 0;
	     query->names_all_frames && query->request->max_stack && i < query->run_count; i++)
		cut_stacks(query->pool, &query->runs[i], query->request->max_stack);
	for (struct side *side = query->sides; side < query->sides + query->side_count; side++)
		if (selection_filters_stacks(side->selection))
			TRY(filter_side(query, side));
	return NULL;
}
