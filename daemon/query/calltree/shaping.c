#include "query/calltree/shaping.h"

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
