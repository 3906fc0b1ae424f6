/*
 * The second pass over a recording, made only for a query that needs it: it unwinds DWARF stacks
 * and keeps branch stacks, and stacks that the first pass left out. Its index has the same samples
 * as the first, in the same order.
 */
#pragma once

#include "profile/claims.h"

/* Made on first use, and again if a binary that it needed has turned up since. */
struct error *deep_index_get(struct pool *scratch, struct profile *profile, struct claims *claims,
			     struct index **out);
/* How that pass finds binaries, for another pass that unwinds the profile's stacks. */
const struct deep_plan *deep_plan_create(struct pool *pool, struct profile *profile,
					 struct claims *claims);
