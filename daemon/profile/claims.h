/*
 * Finds the binary of each of a profile's dsos, under one set of symbol options. There is one claim
 * (symbols/find/claim.h) for each dso. Any thread.
 */
#pragma once

#include "profile/contents.h"

/* Lasts as long as the profile. */
struct claims *claims_for(struct profile *profile, const struct symbol_options *options);
/* What has been found for the dso so far: see claim_resolve(). */
const struct binding *claims_resolve(struct claims *claims, uint32_t dso);
/* Takes hold of every binary that a later query may need, before a rebuild can take it away. */
void claims_hold(struct claims *claims);
/*
 * These two let a caller do some work once for each binding. The first returns the dso's latest
 * binding, or NULL if the second has already been called for it.
 */
const struct binding *claims_unvisited(const struct claims *claims, uint32_t dso);
void claims_note_visit(struct claims *claims, uint32_t dso, const struct binding *binding);
/* The dso's latest binding; NULL if nothing has needed one. */
const struct binding *claims_latest(const struct claims *claims, uint32_t dso);
/* claim_store(), for a binding of the dso. */
void claims_store(struct pool *pool, const struct claims *claims, uint32_t dso,
		  const struct binding *binding, bool with_system_files);
