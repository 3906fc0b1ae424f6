/* Keeps the sources of a recording's binaries, so that an edit does not lose them. */
#pragma once

#include "profile/dso.h"
#include "profile/profile.h"
#include "source/source.h"

/* Whether the binary may have been built from sources that the user edits. */
bool sampled_sources_may_change(const struct dso *dso, const struct binding *binding);
/* Keeps the source file of every frame of one dso, those of callers and of inlined code too. */
void sampled_sources_keep(struct pool *pool, const struct profile *profile, uint32_t dso,
			  const struct binding *binding, struct source_origin *origin);
/* Keeps as many of the binary's other files as fit: the edit behind a change may be in any. */
void unsampled_sources_keep(struct pool *pool, struct binary *binary, struct source_origin *origin);
