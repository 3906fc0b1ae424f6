/* The binaries behind a profile's dsos, under one set of symbol options. Any thread. */
#pragma once

#include "profile/contents.h"

/* Lasts as long as the profile. */
struct claims *claims_for(struct profile *profile, const struct symbol_options *options);
/* The best binding at this time. */
const struct binding *claims_resolve(struct claims *claims, uint32_t dso);
/* Takes hold of every binary that a later query may need, before a rebuild can take it away. */
void claims_hold(struct claims *claims);
/* For work that is done once for each binding: the last one resolved, unless it was visited. */
const struct binding *claims_unvisited(const struct claims *claims, uint32_t dso);
void claims_note_visit(struct claims *claims, uint32_t dso, const struct binding *binding);
