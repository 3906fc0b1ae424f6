/* The call paths of all runs of a query, merged into one tree of paired names. */
#pragma once

#include "query/calltree/levelling.h"

enum path_key {
	PATH_BY_FUNCTION,
	PATH_BY_LINE,
	PATH_BY_ADDRESS,
};

#define NO_ADDRESS UINT64_MAX

/* What a label stands for. */
struct call_site {
	uint32_t function, line; /* pair ids; the line can be NO_ID */
	uint64_t address;
};

struct path_options {
	enum path_key key;
	bool upwards; /* callee order: a path is read from its innermost function */
	/*
	 * NO_ID for whole stacks. Otherwise a stack counts once: from the outermost call of this
	 * function on, or if `upwards` as far as the innermost.
	 */
	uint32_t subject;
	bool levels_frames; /* see levelling.h */
};

struct paths {
	struct query *query;
	struct path_options options;
	struct trie trie; /* of labels, outermost first in either order */
	struct trie_links links;
	VEC(struct call_site) places;	   /* by label */
	const struct levelling *levelling; /* NULL if all paths are as recorded */

	id_vec ends;		 /* the nodes at which stacks end */
	id_vec end_of_node;	 /* the place in `ends`, or NO_ID */
	VEC(struct weight) self; /* for each end, one for each run */
	struct weight *totals;	 /* for each node likewise, with its descendants */
};

struct paths *paths_build(struct query *query, struct path_options options);
/* Replaces `labels` with those of the path to a node, in the order in which it is read. */
void paths_labels(const struct paths *paths, uint32_t node, id_vec *labels);

static inline const struct weight *paths_end_weights(const struct paths *paths, uint32_t end)
{
	return paths->self.items + (size_t)end * paths->query->run_count;
}

static inline const struct weight *paths_total_weights(const struct paths *paths, uint32_t node)
{
	return paths->totals + (size_t)node * paths->query->run_count;
}

/* The paths must have been levelled. */
static inline const struct levelled_cell *paths_levelled_cell(const struct paths *paths,
							      uint32_t node, uint32_t side)
{
	return &paths->levelling->cells[(size_t)node * paths->query->side_count + side];
}
