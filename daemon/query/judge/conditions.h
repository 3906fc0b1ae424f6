/* Whether a later side was recorded under the same conditions as the first. */
#pragma once

#include "query/query.h"

/* Whether the sides have one build of each binary that has a notable share, or is the user's. */
bool conditions_same_build(const struct query *query, uint32_t side);
/* Whether the runs of the first side, or of this one, are of different builds. */
bool conditions_mix_builds(const struct query *query, uint32_t side);
/* Sides cut from one file share their clock, and a unit of work or of time leaves it out. */
bool conditions_lengths_compare(const struct query *query, uint32_t side);
/* Whether elapsed time grew by more than the event, which does not see waiting, accounts for. */
bool conditions_waited(const struct query *query, uint32_t side);
/* Whether all runs of both sides last the same, as recordings for a set time do. */
bool conditions_equally_long(const struct query *query, uint32_t side);
/* Adds `elapsed-grew`, `equal-length` and `environment-differs`. */
void conditions_warn(const struct query *query, uint32_t side);
