/* Finds the suspect that best fits the change which is not yet charged. */
#pragma once

#include "query/explain/attributor.h"

/* `contest` gets the suspects that were looked at, the best first. NULL if none of them fits. */
const struct assessment *scoring_likeliest(struct attributor *attributor, assessment_vec *contest);
