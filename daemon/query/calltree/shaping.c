#include "query/calltree/shaping.h"

#include <math.h>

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

/*
 * `peak` is the greatest change of the node or of any below it. A node's own change would mislead
 * where one callee gains what another loses.
 */
struct growth {
	uint32_t label, parent, best_child;
	double peak, own;
};

typedef VEC(struct growth) growth_vec;

/* The first entry is the parent of the roots. */
static growth_vec measure_growth(struct pool *pool, const struct paths *paths, double threshold)
{
	const struct query *query = paths->query;
	struct tree_shape whole = {TREE_GRAPH, threshold, .levels = UINT32_MAX};
	struct tree_walk *walk = tree_walk_create(pool, paths, &whole);
	uint32_t last = query->side_count - 1;
	growth_vec all = {0};

	vec_push(pool, &all, (struct growth){0});
	while (tree_walk_next(walk)) {
		size_t depth = tree_depth(walk);
		const struct tree_node *node = tree_node_at(walk, depth);

		vec_push(pool, &all,
			 (struct growth){node->label,
					 depth ? tree_node_at(walk, depth - 1)->number + 1 : 0, 0,
					 compare_change(query, last, tree_total(walk, node)),
					 compare_change(query, last, tree_self(walk, node))});
	}
	for (uint32_t i = (uint32_t)all.count - 1; i > 0; i--) {
		const struct growth *child = &all.items[i];
		struct growth *parent = &all.items[child->parent];

		if (child->label == NO_ID)
			continue;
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
