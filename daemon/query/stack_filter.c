/* The filters that look at a sample's whole stack, or at all of its branches. */
#include "base/job.h"
#include "query/context.h"
#include "query/regex.h"
#include "query/stages.h"

enum {
	IN_FOCUS = 1,
	IGNORED = 2,
	IN_CONTEXT = 4,
	NAMED_BY_CONTEXT = 8 /* only of functions and frames */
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

static struct error *mark_functions(struct pool *scratch, const struct query *query,
				    const char *what, const char *pattern, uint8_t mark,
				    uint8_t *marks)
{
	struct regex *regex;

	if (!pattern)
		return NULL;
	TRY(regex_compile(scratch, what, pattern, &regex));
	for (size_t id = 0; id < query->pairs.functions.count; id++)
		if (pair_matches(query, &query->pairs.functions.items[id], regex))
			marks[id] |= mark;
	return NULL;
}

/* Every function of an inline chain counts, folded or not. */
static void mark_frames_of_dso(struct pool *scratch, const struct run *run, uint32_t id,
			       const uint8_t *function_marks, uint8_t *marks)
{
	const struct names *names = run->dsos[id].names;
	uint8_t *by_entry = pool_new_array(scratch, uint8_t, names->entries.count), any = 0;

	for (size_t entry = 0; entry < names->entries.count; entry++)
		any |= by_entry[entry] = function_marks[run->dsos[id].functions[entry]];
	for (uint32_t rank = 0; any && rank < names->frame_count; rank++) {
		uint8_t own = 0;

		for (uint32_t i = names->first_level[rank]; i < names->first_level[rank + 1]; i++)
			own |= by_entry[names->levels.items[i].entry];
		if (own)
			marks[run->index->dsos[id].frames.items[rank]] = own;
	}
}

static uint8_t *mark_frames(struct pool *scratch, const struct run *run,
			    const uint8_t *function_marks)
{
	uint8_t *marks = pool_new_array(scratch, uint8_t, run->index->frames.count);

	for (uint32_t dso = 0; dso < profile_dso_count(run->profile); dso++)
		if (run->dsos[dso].names)
			mark_frames_of_dso(scratch, run, dso, function_marks, marks);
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

static uint8_t *mark_stacks(struct pool *scratch, const struct query *query, struct run *run,
			    const uint8_t *frame_marks)
{
	const struct context *context = query->sides[run->side].context;
	const struct trie_node *nodes = run->stacks->nodes.items;
	size_t count = run->stacks->nodes.count;
	uint8_t *marks = pool_new_array(scratch, uint8_t, count);
	bool anywhere =
		query->request->needs & (NEED_STACKS | NEED_BRANCHES) || query->request->own_code;
	uint8_t inherited = IN_FOCUS | IGNORED | (anywhere ? IN_CONTEXT : 0);
	uint32_t *states = context ? pool_new_array(query->pool, uint32_t, count) : NULL;
	uint32_t unmatched = context ? context_unmatched_state(context) : 0;
	bool holds_unmatched = context_holds(context, unmatched);

	run->context_states = states;
	for (uint32_t node = TRIE_ROOT + 1; node < count; node++) {
		struct trie_node link = nodes[node];

		job_poll_at(node);
		marks[node] = (marks[link.parent] & inherited) | frame_marks[link.label];
		if (!states)
			continue;
		/* Most frames have nothing to do with the context, and need no walk. */
		if (!holds_unmatched && states[link.parent] == unmatched &&
		    !(marks[node] & NAMED_BY_CONTEXT))
			states[node] = unmatched;
		else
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

static struct error *match_patterns(struct pool *scratch, const struct query *query,
				    const struct selection *selection, uint8_t **out)
{
	*out = pool_new_array(scratch, uint8_t, query->pairs.functions.count);
	TRY(mark_functions(scratch, query, "focus", selection->focus, IN_FOCUS, *out));
	return mark_functions(scratch, query, "ignore", selection->ignore, IGNORED, *out);
}

static void filter_side(struct query *query, struct side *side, const uint8_t *pattern_marks)
{
	SCRATCH_POOL(scratch, query->pool);
	const struct selection *selection = side->selection;
	uint8_t *function_marks = pool_copy(scratch, pattern_marks, query->pairs.functions.count);

	if (selection->context)
		side->context = context_create(query, selection->context);
	for (uint32_t id = 0; side->context && id < query->pairs.functions.count; id++)
		if (context_names(side->context, id))
			function_marks[id] |= NAMED_BY_CONTEXT;
	for (struct run *run = side->runs; run < side->runs + side->run_count; run++) {
		const uint8_t *frame_marks = mark_frames(scratch, run, function_marks);
		const uint8_t *stack_marks = mark_stacks(scratch, query, run, frame_marks);

		if (query->uses_branches) {
			filter_by_branches(query, run, frame_marks, stack_marks);
			continue;
		}
		for (size_t group = 0; group < run->samples->groups.count; group++)
			if (!passes(selection, stack_marks[run_stack(run, group)]))
				run->weights[group] = (struct weight){0};
	}
}

struct error *stage_filter_stacks(struct query *query)
{
	SCRATCH_POOL(scratch, query->pool);
	const struct selection *matched = NULL;
	uint8_t *pattern_marks = NULL;

	for (uint32_t i = 0;
	     query->names_all_frames && query->request->max_stack && i < query->run_count; i++)
		cut_stacks(query->pool, &query->runs[i], query->request->max_stack);
	for (struct side *side = query->sides; side < query->sides + query->side_count; side++) {
		const struct selection *own = side->selection;

		if (!selection_filters_stacks(own))
			continue;
		if (!matched || !same_text(own->focus, matched->focus) ||
		    !same_text(own->ignore, matched->ignore))
			TRY(match_patterns(scratch, query, own, &pattern_marks));
		matched = own;
		filter_side(query, side, pattern_marks);
	}
	return NULL;
}
