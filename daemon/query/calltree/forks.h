/* Where the siblings of a walk come from. */
#pragma once

#include "query/calltree/walk.h"

/* Adds a node with no weight to the walk. */
struct tree_node *forks_add_node(struct tree_walk *walk, uint32_t label, uint32_t origin);
/* Adds the nodes of a depth, unranked: the roots if `parent` is NULL. */
void forks_add_children(struct tree_walk *walk, const struct tree_node *parent, size_t depth);
