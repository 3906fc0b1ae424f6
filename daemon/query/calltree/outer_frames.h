/*
 * Outer frames, such as `_start` and `main`: functions that hold much of every side's cost, and
 * hand nearly all of it to one callee. In a table of inclusive cost they only repeat that callee's
 * row.
 */
#pragma once

#include "query/query.h"

/* Returns a flag for each function pair. The query needs stacks. */
const bool *outer_frames_find(const struct query *query);
