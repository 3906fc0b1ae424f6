#include "query/calltree/follow.h"

#include <math.h>

#include "query/calltree/handles.h"
#include "query/compare.h"
#include "query/judge/moved_rule.h"

/* Where no child has this part of the whole growth, that is spread out, and the path ends. */
#define LEAST_PART_FOLLOWED 0.25

struct growth {
	uint32_t label, parent, best_child;
	bool is_new, significant;
	bool grew_surely; /* it or a caller has significant growth */
	/*
	 * The greatest change of the node or of any below it. Its own would mislead where one
	 * callee gains what another loses.
	 */
	double peak;
	struct estimate estimate; /* before moved cost is taken off */
	double change, own;
	double moved; /* of a new path's cost: what the first side has under other callers */
};

typedef VEC(struct growth) growth_vec;

/* Sides of different units cannot be judged, so their change of share stands in. */
static struct estimate judged(const struct family *family, const struct weight *weights)
{
	uint32_t last = family->query->side_count - 1;

	if (compare_has_one_unit(family->query, last))
		return judge_row(family, last, weights);
	return (struct estimate){.change = compare_change(family->query, last, weights)};
}

/* For each function, its weight in each run over all the paths that end in it. */
static const struct weight *weights_by_function(struct pool *pool, const struct paths *paths)
{
	size_t runs = paths->query->run_count;
	struct weight *weights =
		pool_new_array(pool, struct weight, paths->query->pairs.functions.count * runs);

	for (uint32_t end = 0; end < paths->ends.count; end++) {
		uint32_t label = paths->trie.nodes.items[paths->ends.items[end]].label;

		weights_add(weights + paths->places.items[label].function * runs,
			    paths_end_weights(paths, end), (uint32_t)runs);
	}
	return weights;
}

static struct growth growth_of(const struct tree_walk *walk, const struct family *family,
			       const struct weight *by_function)
{
	const struct query *query = walk->paths->query;
	size_t depth = tree_depth(walk);
	const struct tree_node *node = tree_node_at(walk, depth);
	const struct weight *total = tree_total(walk, node);
	struct estimate estimate = judged(family, total);
	struct growth growth = {
		node->label,
		depth ? tree_node_at(walk, depth - 1)->number + 1 : 0,
		.is_new = moved_is_absent(
			query_share(query, 0, query_sum(query, 0, total)),
			query_share(query, query->side_count - 1,
				    query_sum(query, query->side_count - 1, total))),
		.estimate = estimate,
		.significant = is_growth(estimate),
		.change = estimate.change,
		.own = judged(family, tree_self(walk, node)).change,
	};

	if (growth.is_new && !node->hidden) {
		size_t function = handles_subject(walk);
		double overall = judged(family, by_function + function * query->run_count).change;

		growth.moved = fmax(moved_amount(growth.own, overall - growth.own), 0);
	}
	growth.own -= growth.moved;
	return growth;
}

/* The first entry is the parent of the roots. */
static growth_vec measure_growth(struct pool *pool, const struct paths *paths,
				 const struct family *family, double threshold)
{
	struct tree_shape whole = {TREE_GRAPH, threshold, .levels = UINT32_MAX};
	struct tree_walk *walk = tree_walk_create(pool, paths, &whole);
	const struct weight *by_function = weights_by_function(pool, paths);
	struct estimate total = judged(family, paths_total_weights(paths, TRIE_ROOT));
	growth_vec all = {0};

	vec_push(pool, &all,
		 (struct growth){.change = total.change, .significant = is_growth(total)});
	while (tree_walk_next(walk))
		vec_push(pool, &all, growth_of(walk, family, by_function));
	for (size_t i = all.count - 1; i > 0; i--) {
		struct growth *child = &all.items[i], *parent = &all.items[child->parent];

		if (parent->is_new)
			parent->moved += child->moved;
		child->significant &=
			child->label != NO_ID && !moved_accounts_for(child->moved, child->estimate);
		child->change -= child->moved;
	}
	return all;
}

/* Where anything grew beyond noise, a greater change that is within noise must not hide it. */
static void choose_best_children(growth_vec *all)
{
	bool any_grew_surely = false;

	vec_each (growth, all) {
		growth->grew_surely = growth->significant || all->items[growth->parent].grew_surely;
		any_grew_surely |= growth->grew_surely;
	}
	for (uint32_t i = (uint32_t)all->count - 1; i > 0; i--) {
		struct growth *child = &all->items[i], *parent = &all->items[child->parent];

		if (child->label == NO_ID)
			continue;
		if (child->grew_surely == any_grew_surely)
			child->peak = fmax(child->peak, child->change);
		if (!parent->best_child || child->peak >= all->items[parent->best_child].peak)
			parent->best_child = i;
		parent->peak = fmax(parent->peak, child->peak);
	}
	if (all->items->grew_surely == any_grew_surely)
		all->items->peak = fmax(all->items->peak, all->items->change);
}

struct followed follow_growth(const struct paths *paths, const struct family *family,
			      struct tree_shape *shape)
{
	SCRATCH_POOL(scratch, paths->query->pool);
	growth_vec all = measure_growth(scratch, paths, family, shape->threshold);
	const struct growth *at = all.items;

	choose_best_children(&all);
	double whole = at->peak, least = whole * LEAST_PART_FOLLOWED;

	shape->route_kind = ROUTE_FOLLOW;
	if (whole <= 0)
		return (struct followed){.outcome = FOLLOW_NO_GROWTH};
	while (at->best_child) {
		const struct growth *child = &all.items[at->best_child];

		if (child->peak <= at->own || child->peak < least)
			break;
		vec_push(paths->query->pool, &shape->route, child->label);
		at = child;
	}
	/* In callee order a node's growth is all the sampled function's, whatever calls it. */
	bool leads = at != all.items &&
		     (paths->options.upwards || at->own >= least || at->own >= at->change / 2);

	/* Growth that is spread is named by a function that has most of it. */
	for (; !leads && at->peak < whole / 2; at = &all.items[at->parent])
		shape->route.count--;
	return (struct followed){leads ? FOLLOW_LEADS : FOLLOW_SPREAD, at->change, whole,
				 at->significant};
}
