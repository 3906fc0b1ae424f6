/* Shapes that depend on what is in the tree. */
#pragma once

#include "query/calltree/walk.h"

/* Raises the threshold by round steps, up to 50, until the tree has at most this many tips. */
void shape_fit(const struct paths *paths, uint32_t tips, struct tree_shape *shape);
