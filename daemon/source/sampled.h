/* Keeps the sources of a recording's binaries, so that an edit does not lose them. */
#pragma once

#include "profile/dso.h"
#include "profile/profile.h"
#include "source/source.h"

/* Whether the binary may have been built from sources that the user edits. */
bool sampled_sources_may_change(const struct dso *dso, const struct binding *binding);
/* Keeps those of every frame of one dso, and then as many of the binary's other files as fit. */
void sampled_sources_keep(struct pool *pool, const struct profile *profile, uint32_t dso,
			  const struct binding *binding, struct source_origin *origin);
