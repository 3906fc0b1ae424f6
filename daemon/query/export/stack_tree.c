#include "query/export/stack_tree.h"

#include "base/job.h"

/* `step_names` remembers the name of each of the run's steps. */
static uint32_t descend(struct stack_tree *tree, const struct run *run, uint32_t *step_names,
			uint32_t node, uint32_t frame)
{
	struct steps steps = run_steps(run, frame);
	bool by_line = tree->names->style.by_line;

	for (const struct step *step = steps.first; step <= steps.last; step++) {
		uint32_t *name = &step_names[step - run->steps];

		if (!step->enters && (!by_line || step->line == NO_ID))
			continue;
		if (*name == NO_ID)
			*name = frame_names_add(tree->names, step->function,
						by_line ? step->line : NO_ID);
		node = trie_child(&tree->trie, node, *name);
	}
	return node;
}

/* Returns where the stack of each group ends. */
static uint32_t *add_stacks(struct stack_tree *tree, const struct run *run)
{
	uint32_t *ends = pool_ids(tree->query->pool, run->samples->groups.count);
	SCRATCH_POOL(pool, tree->query->pool);
	const bool *used = run_shown_nodes(pool, tree->query, run);
	uint32_t *nodes = pool_new_array(pool, uint32_t, run->stacks->nodes.count);
	uint32_t *step_names = pool_ids(pool, run->first_step[run->index->frames.count]);

	for (size_t node = TRIE_ROOT + 1; node < run->stacks->nodes.count; node++) {
		struct trie_node link = run->stacks->nodes.items[node];

		job_poll_at(node);
		if (used[node])
			nodes[node] =
				descend(tree, run, step_names, nodes[link.parent], link.label);
	}
	for (size_t group = 0; group < run->samples->groups.count; group++)
		if (run_shows_group(tree->query, run, group))
			ends[group] = nodes[run_stack(run, group)];
	return ends;
}

struct stack_tree *stack_tree_build(struct query *query, struct frame_style style)
{
	struct stack_tree *tree = pool_new(query->pool, struct stack_tree);

	tree->query = query;
	tree->names = frame_names_create(query, style);
	tree->ends = pool_new_array(query->pool, uint32_t *, query->run_count);
	trie_init(&tree->trie, query->pool);
	for (uint32_t run = 0; run < query->run_count; run++)
		tree->ends[run] = add_stacks(tree, &query->runs[run]);
	trie_freeze(&tree->trie);
	return tree;
}

uint64_t *stack_tree_values(struct pool *pool, const struct stack_tree *tree, uint32_t side,
			    enum stack_value value)
{
	uint64_t *values = pool_new_array(pool, uint64_t, tree->trie.nodes.count);

	for (uint32_t id = 0; id < tree->query->run_count; id++) {
		const struct run *run = &tree->query->runs[id];

		for (size_t group = 0; run->side == side && group < run->samples->groups.count;
		     group++)
			if (tree->ends[id][group] != NO_ID)
				values[tree->ends[id][group]] +=
					stack_value_of(run->weights[group], value);
	}
	return values;
}

static int compare_names_descending(const void *left, const void *right, void *context)
{
	const struct frame_name *names = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	int order = strcmp(names[b].text, names[a].text);

	return order ? order : COMPARE(b, a);
}

/* Only names are sorted. The nodes of each, last name first, are put before their siblings. */
struct trie_links stack_tree_sorted_links(const struct stack_tree *tree)
{
	struct pool *pool = tree->query->pool;
	SCRATCH_POOL(scratch, pool);
	const struct trie_node *nodes = tree->trie.nodes.items;
	size_t count = tree->trie.nodes.count;
	struct trie_links links = {pool_ids(pool, count), pool_ids(pool, count)};
	uint32_t *first_of_name = pool_ids(scratch, tree->names->list.count);
	id_vec names = {0};

	for (uint32_t node = TRIE_ROOT + 1; node < count; node++) {
		links.next_sibling[node] = first_of_name[nodes[node].label];
		first_of_name[nodes[node].label] = node;
	}
	for (uint32_t name = 0; name < tree->names->list.count; name++)
		vec_push(scratch, &names, name);
	vec_sort_with(&names, compare_names_descending, tree->names->list.items);
	vec_each (name, &names) {
		job_poll();
		for (uint32_t node = first_of_name[*name], next; node != NO_ID; node = next) {
			next = links.next_sibling[node];
			links.next_sibling[node] = links.first_child[nodes[node].parent];
			links.first_child[nodes[node].parent] = node;
		}
	}
	return links;
}
