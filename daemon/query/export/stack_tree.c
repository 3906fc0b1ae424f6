#include "query/export/stack_tree.h"

#include "base/job.h"
#include "query/stack_merge.h"

static uint32_t name_of(void *owner, UNUSED const struct run *run, UNUSED uint32_t frame,
			const struct step *step)
{
	struct frame_names *names = owner;
	uint32_t line = names->style.by_line ? step->line : NO_ID;

	return step->enters || line != NO_ID ? frame_names_add(names, step->function, line)
					     : STEP_LEFT_OUT;
}

struct stack_tree *stack_tree_build(struct query *query, struct frame_style style)
{
	struct stack_tree *tree = pool_new(query->pool, struct stack_tree);

	tree->query = query;
	tree->names = frame_names_create(query, style);
	tree->ends = pool_new_array(query->pool, uint32_t *, query->run_count);
	trie_init(&tree->trie, query->pool);

	struct stack_merge merge = {query, &tree->trie, name_of, tree->names, .subject = NO_ID};

	for (uint32_t run = 0; run < query->run_count; run++)
		tree->ends[run] = stack_merge_run(query->pool, &merge, &query->runs[run]);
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
