/* Refuses a recording that cannot fit in the budget, before anything is evicted for its sake. */
#pragma once

#include "perfdata/recording.h"

/*
 * Counts the samples of a large file, which takes next to no memory. Never refuses what fits. A
 * refusal is a permanent error, since no waiting for other requests can mend it.
 */
struct error *forecast_load(const struct recording *recording);
