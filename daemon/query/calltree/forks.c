#include "query/calltree/forks.h"

#include "base/job.h"

struct tree_node *forks_add_node(struct tree_walk *walk, uint32_t label, uint32_t origin)
{
	size_t count = (walk->paths->levelling ? 3 : 2) * (size_t)walk->paths->query->run_count;

	vec_push(walk->pool, &walk->nodes,
		 (struct tree_node){label, .origin = origin, .weights = walk->weights.count});
	vec_reserve(walk->pool, &walk->weights, count);
	memset(walk->weights.items + walk->weights.count, 0, count * sizeof(struct weight));
	walk->weights.count += count;
	return vec_last(&walk->nodes);
}

static inline void credit(struct tree_walk *walk, const struct tree_node *node, uint32_t end,
			  bool ends_here)
{
	const struct weight *weights = paths_end_weights(walk->paths, end);
	uint32_t runs = walk->paths->query->run_count;

	weights_add(tree_total(walk, node), weights, runs);
	if (ends_here)
		weights_add(tree_self(walk, node), weights, runs);
}

/* Levelling counts by node of the paths, so each stack through one is taken to have its part. */
static void credit_inferred(struct tree_walk *walk, const struct tree_node *node, uint32_t at,
			    const struct weight *weights)
{
	const struct paths *paths = walk->paths;

	for (uint32_t run = 0; run < paths->query->run_count; run++) {
		uint32_t side = paths->query->runs[run].side;
		uint64_t inferred = paths_levelled_cell(paths, at, side)->inferred;

		if (!inferred || !weights[run].period)
			continue;
		uint64_t whole =
			query_sum(paths->query, side, paths_total_weights(paths, at)).period;

		tree_inferred(walk, node)[run].period +=
			inferred >= whole ? weights[run].period
					  : (uint64_t)((double)weights[run].period *
						       (double)inferred / (double)whole);
	}
}

static void add_callees(struct tree_walk *walk, uint32_t parent)
{
	const struct paths *paths = walk->paths;
	uint32_t runs = paths->query->run_count;

	for (uint32_t child = paths->links.first_child[parent]; child != NO_ID;
	     child = paths->links.next_sibling[child]) {
		struct tree_node *node =
			forks_add_node(walk, paths->trie.nodes.items[child].label, child);
		uint32_t end = paths->end_of_node.items[child];

		weights_add(tree_total(walk, node), paths_total_weights(paths, child), runs);
		if (end != NO_ID)
			weights_add(tree_self(walk, node), paths_end_weights(paths, end), runs);
		if (!paths->levelling)
			continue;
		node->relinked = paths->levelling->relinked[child];
		credit_inferred(walk, node, child, paths_total_weights(paths, child));
	}
}

static void start_strands(struct tree_walk *walk)
{
	const struct paths *paths = walk->paths;

	walk->strands = pool_new_array(walk->pool, struct strand, paths->ends.count);
	walk->spare_strands = pool_new_array(walk->pool, struct strand, paths->ends.count);
	walk->sibling_of_label = pool_ids(walk->pool, paths->places.count);
	for (uint32_t end = 0; end < paths->ends.count; end++)
		walk->strands[end] = (struct strand){paths->ends.items[end], end};
}

/* Credits each strand to the sibling of its label. Those that go on are put in `spare_strands`. */
static uint32_t weigh_strands(struct tree_walk *walk, const struct strand *strands, uint32_t count)
{
	const struct paths *paths = walk->paths;
	uint32_t going_on = 0;

	for (uint32_t i = 0; i < count; i++) {
		struct trie_node link = paths->trie.nodes.items[strands[i].at];
		uint32_t *sibling = &walk->sibling_of_label[link.label];

		if (*sibling == NO_ID) {
			*sibling = (uint32_t)walk->nodes.count;
			forks_add_node(walk, link.label, paths->ends.items[strands[i].end]);
		}
		credit(walk, &walk->nodes.items[*sibling], strands[i].end,
		       link.parent == TRIE_ROOT);
		if (paths->levelling)
			credit_inferred(walk, &walk->nodes.items[*sibling], strands[i].at,
					paths_end_weights(paths, strands[i].end));
		if (link.parent == TRIE_ROOT)
			continue;
		walk->nodes.items[*sibling].strand_count++;
		walk->spare_strands[going_on++] = strands[i];
	}
	return going_on;
}

/* Moves the strands of a range one frame up, and parts the range among the new nodes. */
static void add_callers(struct tree_walk *walk, uint32_t first_strand, uint32_t count)
{
	size_t first = walk->nodes.count;
	uint32_t going_on = weigh_strands(walk, walk->strands + first_strand, count);

	if (count > 4096)
		job_poll();
	for (size_t i = first; i < walk->nodes.count; i++) {
		walk->nodes.items[i].first_strand = first_strand;
		first_strand += walk->nodes.items[i].strand_count;
		walk->nodes.items[i].strand_count = 0;
	}
	for (uint32_t i = 0; i < going_on; i++) {
		struct strand strand = walk->spare_strands[i];
		struct trie_node link = walk->paths->trie.nodes.items[strand.at];
		struct tree_node *node = &walk->nodes.items[walk->sibling_of_label[link.label]];

		walk->strands[node->first_strand + node->strand_count++] =
			(struct strand){link.parent, strand.end};
	}
	for (size_t i = first; i < walk->nodes.count; i++)
		walk->sibling_of_label[walk->nodes.items[i].label] = NO_ID;
}

static void add_chain_roots(struct tree_walk *walk)
{
	const struct paths *paths = walk->paths;
	const struct trie_node *nodes = paths->trie.nodes.items;
	SCRATCH_POOL(scratch, walk->pool);
	uint32_t *first_label = pool_new_array(scratch, uint32_t, paths->trie.nodes.count);

	for (size_t node = TRIE_ROOT + 1; node < paths->trie.nodes.count; node++)
		first_label[node] = paths->options.upwards || nodes[node].parent == TRIE_ROOT
					    ? nodes[node].label
					    : first_label[nodes[node].parent];
	for (uint32_t end = 0; end < paths->ends.count; end++) {
		uint32_t node = paths->ends.items[end];

		job_poll_at(end);
		credit(walk, forks_add_node(walk, first_label[node], node), end,
		       nodes[node].parent == TRIE_ROOT);
	}
}

static void add_chain_link(struct tree_walk *walk, uint32_t origin, size_t depth)
{
	if (depth == 1)
		paths_labels(walk->paths, origin, &walk->chain);
	credit(walk, forks_add_node(walk, walk->chain.items[depth], origin),
	       walk->paths->end_of_node.items[origin], depth + 1 == walk->chain.count);
}

void forks_add_children(struct tree_walk *walk, const struct tree_node *parent, size_t depth)
{
	if (walk->shape->type == TREE_CHAINS && parent) {
		add_chain_link(walk, parent->origin, depth);
	} else if (walk->shape->type == TREE_CHAINS) {
		add_chain_roots(walk);
	} else if (!walk->paths->options.upwards) {
		add_callees(walk, parent ? parent->origin : TRIE_ROOT);
	} else if (parent) {
		add_callers(walk, parent->first_strand, parent->strand_count);
	} else {
		start_strands(walk);
		add_callers(walk, 0, (uint32_t)walk->paths->ends.count);
	}
}
