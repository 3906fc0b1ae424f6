#include "query/stack_merge.h"

#include "base/job.h"
#include "query/context.h"

/* The nodes of the merged tree that a node of the run's stacks leads to. */
struct merged_node {
	uint32_t reached;  /* where its callees are added */
	uint32_t credited; /* where its samples count */
};

static struct merged_node merge_node(const struct stack_merge *merge, const struct run *run,
				     uint32_t *labels, uint32_t node, struct merged_node merged)
{
	uint32_t frame = run->stacks->nodes.items[node].label;
	struct context_walk walk = context_walk_node(merge->query, run, node);

	while (context_walk_next(&walk)) {
		bool wanted = merge->subject == NO_ID ||
			      (walk.step->function == merge->subject && walk.inside);
		uint32_t *label = &labels[walk.step - run->steps];

		if (!wanted && !merge->upwards && merged.reached == TRIE_ROOT)
			continue;
		if (*label == NO_ID)
			*label = merge->label_of(merge->owner, run, frame, walk.step);
		if (*label == STEP_LEFT_OUT)
			continue;
		merged.reached = trie_child(merge->trie, merged.reached, *label);
		if (wanted || !merge->upwards)
			merged.credited = merged.reached;
	}
	return merged;
}

/* For each node of the run's stacks, whether a stack that the filters keep goes through it. */
static const bool *shown_nodes(struct pool *pool, const struct query *query, const struct run *run)
{
	bool *shown = pool_new_array(pool, bool, run->stacks->nodes.count);

	for (size_t group = 0; group < run->samples->groups.count; group++)
		shown[run_stack(run, group)] |= run_shows_group(query, run, group);
	for (size_t node = run->stacks->nodes.count - 1; node > TRIE_ROOT; node--)
		shown[run->stacks->nodes.items[node].parent] |= shown[node];
	return shown;
}

uint32_t *stack_merge_run(struct pool *pool, const struct stack_merge *merge, const struct run *run)
{
	uint32_t *ends = pool_ids(pool, run->samples->groups.count);
	SCRATCH_POOL(scratch, pool);
	const bool *shown = shown_nodes(scratch, merge->query, run);
	uint32_t *labels = pool_ids(scratch, run->first_step[run->index->frames.count]);
	struct merged_node *merged =
		pool_new_array(scratch, struct merged_node, run->stacks->nodes.count);

	for (uint32_t node = TRIE_ROOT + 1; node < run->stacks->nodes.count; node++) {
		job_poll_at(node);
		if (shown[node])
			merged[node] = merge_node(merge, run, labels, node,
						  merged[run->stacks->nodes.items[node].parent]);
	}
	for (size_t group = 0; group < run->samples->groups.count; group++) {
		job_poll_at(group);
		if (run_shows_group(merge->query, run, group))
			ends[group] = merged[run_stack(run, group)].credited;
	}
	return ends;
}
