/* A query as a gzipped pprof profile. The first of two sides is its base, as with -diff_base. */
#pragma once

#include "base/buffer.h"
#include "query/export/stack_tree.h"

/* The query has NEED_LINES. Samples have both values, and viewers start with `shown`. */
void pprof_write(struct query *query, enum stack_value shown, struct buffer *out);
