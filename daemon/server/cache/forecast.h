/* Refuses a recording that cannot fit in the budget, before anything is evicted for its sake. */
#pragma once

#include "perfdata/recording.h"

#define FORECAST_VERDICT "too many samples for the daemon's memory budget"

/* Counts the samples of a large file, which takes next to no memory. Never refuses what fits. */
struct error *forecast_load(const struct recording *recording);

/* Whether the error is that refusal, which no waiting for other requests can mend. */
static inline bool forecast_has_refused(const struct error *error)
{
	return strstr(error->message, FORECAST_VERDICT) != NULL;
}
