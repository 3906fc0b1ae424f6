#include "query/calltree/walk.h"

#include <math.h>

#include "base/guard.h"
#include "base/job.h"
#include "query/calltree/forks.h"
#include "query/compare.h"

bool tree_has_children(const struct tree_walk *walk, const struct tree_node *node)
{
	for (uint32_t run = 0; run < walk->paths->query->run_count; run++)
		if (tree_total(walk, node)[run].samples > tree_self(walk, node)[run].samples)
			return true;
	return false;
}

double tree_local_share(const struct tree_walk *walk, size_t depth, const struct tree_node *node,
			uint32_t side)
{
	const struct query *query = walk->paths->query;
	const struct tree_node *parent = depth ? tree_node_at(walk, depth - 1) : NULL;
	uint64_t base =
		parent ? query_sum(query, side, tree_total(walk, parent)).period -
				 query_sum(query, side, tree_self(walk, parent)).period
		       : query_sum(query, side, paths_total_weights(walk->paths, TRIE_ROOT)).period;

	return base ? 100.0 * (double)query_sum(query, side, tree_total(walk, node)).period /
			       (double)base
		    : 0;
}

static void measure(const struct tree_walk *walk, size_t depth, struct tree_node *node)
{
	const struct query *query = walk->paths->query;
	const struct weight *total = tree_total(walk, node);

	for (uint32_t side = 0; side < query->side_count; side++) {
		double share = walk->shape->type == TREE_FRACTAL
				       ? tree_local_share(walk, depth, node, side)
				       : query_share(query, side, query_sum(query, side, total));

		node->share = GREATER(node->share, share);
		if (side > 0)
			node->rank = fmax(node->rank, fabs(compare_change(query, side, total)));
	}
}

static int compare_siblings(const void *left, const void *right)
{
	const struct tree_node *a = left, *b = right;

	if (a->rank != b->rank)
		return COMPARE(b->rank, a->rank);
	return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->origin, b->origin);
}

static bool passes(const struct tree_shape *shape, size_t depth, const struct tree_node *node)
{
	if (depth < shape->route.count)
		return node->label == shape->route.items[depth];
	return shape->route_kind != ROUTE_FOLLOW && node->share >= shape->threshold;
}

/* Ranks the siblings that pass at the start of their range, and returns how many they are. */
static size_t rank_siblings(struct tree_walk *walk, size_t depth, size_t first)
{
	struct tree_node *siblings = walk->nodes.items + first;
	size_t passing = 0;

	for (size_t i = 0; i < walk->nodes.count - first; i++) {
		struct tree_node node = siblings[i];

		measure(walk, depth, &node);
		if (!passes(walk->shape, depth, &node))
			continue;
		siblings[i] = siblings[passing];
		siblings[passing++] = node;
	}
	if (passing > 1)
		qsort(siblings, passing, sizeof(*siblings), compare_siblings);
	return passing;
}

/* Puts one node in the place of all from `first` on. */
static void gather_rest(struct tree_walk *walk, size_t first)
{
	uint32_t runs = walk->paths->query->run_count;
	size_t end = walk->nodes.count;
	struct tree_node rest = *forks_add_node(walk, NO_ID, NO_ID);

	for (size_t i = first; i < end; i++)
		weights_add(tree_total(walk, &rest), tree_total(walk, &walk->nodes.items[i]), runs);
	weights_add(tree_self(walk, &rest), tree_total(walk, &rest), runs);
	rest.hidden = (uint32_t)(end - first);
	walk->nodes.items[first] = rest;
	walk->nodes.count = first + 1;
}

static void open_fork(struct tree_walk *walk)
{
	const struct tree_shape *shape = walk->shape;
	size_t depth = walk->forks.count, first = walk->nodes.count;
	struct fork fork = {first, first, .first_weight = walk->weights.count};

	forks_add_children(walk, depth ? tree_node_at(walk, depth - 1) : NULL, depth);
	size_t shown = walk->nodes.count > first ? rank_siblings(walk, depth, first) : 0;

	if (shape->siblings)
		shown = LESSER(shown, (size_t)shape->siblings);
	if (shape->route_kind == ROUTE_EXPAND && depth < shape->route.count)
		walk->nodes.count = first + shown;
	else if (first + shown < walk->nodes.count)
		gather_rest(walk, first + shown);
	fork.end = walk->nodes.count;
	vec_push(walk->pool, &walk->forks, fork);
}

struct tree_walk *tree_walk_create(struct pool *pool, const struct paths *paths,
				   const struct tree_shape *shape)
{
	struct tree_walk *walk = pool_new(pool, struct tree_walk);

	*walk = (struct tree_walk){pool, paths, shape,
				   .top = shape->route_kind == ROUTE_EXPAND ? shape->route.count - 1
									    : 0};
	open_fork(walk);
	return walk;
}

static bool step(struct tree_walk *walk)
{
	const struct fork *fork = vec_last(&walk->forks);

	if (fork->next > fork->first && walk->forks.count < walk->shape->levels &&
	    tree_has_children(walk, tree_node_at(walk, tree_depth(walk))))
		open_fork(walk);
	for (; walk->forks.count; walk->forks.count--) {
		struct fork *last = vec_last(&walk->forks);

		if (last->next < last->end) {
			last->next++;
			return true;
		}
		walk->nodes.count = last->first;
		walk->weights.count = last->first_weight;
	}
	return false;
}

bool tree_walk_next(struct tree_walk *walk)
{
	if (walk->count % 1024 == 0)
		job_poll();
	if (walk->count == NO_ID)
		guard_raise(error_new(ERROR_LIMIT,
				      "the tree has over 2^32 nodes; raise the threshold"));
	do {
		if (!walk->forks.count || !step(walk))
			return false;
	} while (tree_depth(walk) < walk->top);
	tree_node_at(walk, tree_depth(walk))->number = walk->count++;
	return true;
}
