/*
 * Goes through a call tree as it is shown: parents first, siblings ranked, and what is hidden
 * gathered in a last sibling. Only the forks above the present node are in memory, so a tree may be
 * far larger than its paths, as it is in callee order.
 */
#pragma once

#include "query/calltree/paths.h"

enum tree_type {
	TREE_GRAPH,
	TREE_FRACTAL,
	TREE_CHAINS, /* flat and folded: each path on its own, with no fork below its root */
};

enum route_kind {
	ROUTE_NONE,
	ROUTE_EXPAND, /* the tree is that of the route's last node */
	ROUTE_FOLLOW, /* all that is off the route is hidden */
};

struct tree_shape {
	enum tree_type type;
	double threshold;
	uint32_t siblings; /* 0: no limit */
	uint32_t levels;   /* counted from the true root */
	enum route_kind route_kind;
	id_vec route; /* labels */
};

struct tree_node {
	uint32_t label;	 /* NO_ID if it gathers hidden siblings */
	uint32_t hidden; /* how many */
	uint32_t origin; /* a node of the paths whose labels begin with this node's own */
	uint32_t first_strand, strand_count;
	bool relinked;	 /* levelling changed the call between this node and its parent */
	uint32_t number; /* its place among the nodes shown */
	size_t weights;	 /* in the walk's `weights`: the totals by run, then its own, then the
			    inferred */
	double rank, share;
};

/* Siblings: a range of the walk's `nodes`. The one before `next` is on the present path. */
struct fork {
	size_t first, next, end;
	size_t first_weight;
};

/* In callee order, one path on its way up. */
struct strand {
	uint32_t at, end;
};

struct tree_walk {
	struct pool *pool;
	const struct paths *paths;
	const struct tree_shape *shape;
	VEC(struct fork) forks;
	VEC(struct tree_node) nodes;
	VEC(struct weight) weights;
	uint32_t count; /* of the nodes shown so far */
	size_t top;	/* the depth of the first node shown */

	/* For forks.c. */
	id_vec chain;
	struct strand *strands, *spare_strands;
	uint32_t *sibling_of_label;
};

/* The shape must outlast the walk. */
struct tree_walk *tree_walk_create(struct pool *pool, const struct paths *paths,
				   const struct tree_shape *shape);
/* Steps to the next node; false at the end. Pointers into the walk last until then. */
bool tree_walk_next(struct tree_walk *walk);

/* Of the present node; 0 at a root. */
static inline size_t tree_depth(const struct tree_walk *walk)
{
	return walk->forks.count - 1;
}

/* The present node, or its ancestor at a lesser depth. */
static inline struct tree_node *tree_node_at(const struct tree_walk *walk, size_t depth)
{
	return &walk->nodes.items[walk->forks.items[depth].next - 1];
}

/* One weight for each run, with descendants. */
static inline struct weight *tree_total(const struct tree_walk *walk, const struct tree_node *node)
{
	return walk->weights.items + node->weights;
}

/* Likewise, of the paths that end at the node. */
static inline struct weight *tree_self(const struct tree_walk *walk, const struct tree_node *node)
{
	return tree_total(walk, node) + walk->paths->query->run_count;
}

/* Likewise, of the stacks that were recorded without the node's frame. Only if paths are levelled.
 */
static inline struct weight *tree_inferred(const struct tree_walk *walk,
					   const struct tree_node *node)
{
	return tree_self(walk, node) + walk->paths->query->run_count;
}

bool tree_has_children(const struct tree_walk *walk, const struct tree_node *node);
/* The percentage that a node at this depth of the present path has of all its siblings. */
double tree_local_share(const struct tree_walk *walk, size_t depth, const struct tree_node *node,
			uint32_t side);
