/* Finds growth that is only cost which the code around a row gave up. */
#pragma once

#include "query/judge/judge.h"
#include "query/table.h"

/*
 * Sets *out to the growth that moved to each row on each side, at [row * side_count + side].
 * Callers are the best evidence, but take time to read: unless `needs_callers`, large recordings go
 * without.
 */
struct error *moved_find(const struct table *table, const struct family *family, bool needs_callers,
			 const double **out);
