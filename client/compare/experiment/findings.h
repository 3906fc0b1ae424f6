/* Writes what experiments showed as the note `proof`, which docs/explain.md describes. */
#pragma once

#include "client/compare/experiment/inquiry.h"

/* Also writes a patch for each proven cause among the recordings, and counts them in `patches`. */
cJSON *findings_of_inquiry(const struct laboratory *laboratory, const struct inquiry *inquiry,
			   unsigned *patches);
cJSON *findings_of_experiments(const struct laboratory *laboratory);
