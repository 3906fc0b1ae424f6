#include "query/calltree/shaping.h"

#include <math.h>

#include "query/calltree/handles.h"
#include "query/compare.h"

/* Where no child has this part of a node's growth, the growth is spread out, and the path ends. */
#define LEAST_PART_FOLLOWED 0.25

static bool fits(const struct paths *paths, const struct tree_shape *shape, uint32_t most)
{
	SCRATCH_POOL(scratch, paths->query->pool);
	struct tree_walk *walk = tree_walk_create(scratch, paths, shape);
	size_t tips = 0, below_last = SIZE_MAX;

	/* Each node that is no child of the one before begins a branch, which has one tip. */
	while (tips <= most && tree_walk_next(walk)) {
		if (tree_node_at(walk, tree_depth(walk))->hidden)
			continue;
		tips += tree_depth(walk) != below_last;
		below_last = tree_depth(walk) + 1;
	}
	return tips <= most;
}

void shape_fit(const struct paths *paths, uint32_t tips, struct tree_shape *shape)
{
	static const double steps[] = {0.5, 1, 2, 3, 5, 10, 20, 30, 50};

	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		if (steps[i] <= shape->threshold)
			continue;
		if (fits(paths, shape, tips))
			return;
		shape->threshold = steps[i];
	}
}

struct growth {
	uint32_t label, parent, best_child;
	bool is_new;
	/*
	 * The greatest change of the node or of any below it. Its own would mislead where one
	 * callee gains what another loses.
	 */
	double peak;
	double change, own;
	double moved; /* of a new path's cost: what the first side has under other callers */
};

typedef VEC(struct growth) growth_vec;

/* The change of each function over all the paths that end in it. */
static const double *change_by_function(struct pool *pool, const struct paths *paths)
{
	const struct query *query = paths->query;
	double *changes = pool_new_array(pool, double, query->pairs.functions.count);

	for (uint32_t end = 0; end < paths->ends.count; end++) {
		uint32_t label = paths->trie.nodes.items[paths->ends.items[end]].label;

		changes[paths->places.items[label].function] +=
			compare_change(query, query->side_count - 1, paths_end_weights(paths, end));
	}
	return changes;
}

static struct growth growth_of(const struct tree_walk *walk, const double *by_function)
{
	const struct query *query = walk->paths->query;
	size_t depth = tree_depth(walk);
	const struct tree_node *node = tree_node_at(walk, depth);
	struct growth growth = {
		node->label,
		depth ? tree_node_at(walk, depth - 1)->number + 1 : 0,
		.is_new = !query_sum(query, 0, tree_total(walk, node)).samples,
		.change = compare_change(query, query->side_count - 1, tree_total(walk, node)),
		.own = compare_change(query, query->side_count - 1, tree_self(walk, node)),
	};

	if (growth.is_new && !node->hidden)
		growth.moved = fmax(growth.own - fmax(by_function[handles_subject(walk)], 0), 0);
	growth.own -= growth.moved;
	return growth;
}

/* The first entry is the parent of the roots. */
static growth_vec measure_growth(struct pool *pool, const struct paths *paths, double threshold)
{
	struct tree_shape whole = {TREE_GRAPH, threshold, .levels = UINT32_MAX};
	struct tree_walk *walk = tree_walk_create(pool, paths, &whole);
	const double *by_function = change_by_function(pool, paths);
	growth_vec all = {0};

	vec_push(pool, &all, (struct growth){0});
	while (tree_walk_next(walk))
		vec_push(pool, &all, growth_of(walk, by_function));
	for (uint32_t i = (uint32_t)all.count - 1; i > 0; i--) {
		struct growth *child = &all.items[i], *parent = &all.items[child->parent];

		if (child->label == NO_ID)
			continue;
		child->peak = fmax(child->peak, child->change - child->moved);
		if (parent->is_new)
			parent->moved += child->moved;
		if (!parent->best_child || child->peak >= all.items[parent->best_child].peak)
			parent->best_child = i;
		parent->peak = fmax(parent->peak, child->peak);
	}
	return all;
}

void shape_follow(const struct paths *paths, struct tree_shape *shape)
{
	SCRATCH_POOL(scratch, paths->query->pool);
	growth_vec all = measure_growth(scratch, paths, shape->threshold);

	shape->route_kind = ROUTE_FOLLOW;
	for (const struct growth *at = all.items; at->best_child;) {
		const struct growth *child = &all.items[at->best_child];

		if (child->peak <= fmax(at->own, 0) || child->peak < at->peak * LEAST_PART_FOLLOWED)
			return;
		vec_push(paths->query->pool, &shape->route, child->label);
		at = child;
	}
}
