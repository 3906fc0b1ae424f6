/* Finds the suspect that best fits the change which is not yet charged. */
#pragma once

#include "query/explain/attributor.h"

/* NO_ID if none fits. `rivals` gets those that score nearly as well, whichever stacks they have. */
uint32_t scoring_likeliest(struct attributor *attributor, id_vec *rivals);
/* Whether the evidence for the suspect that was just found is weak in itself. */
bool scoring_is_weak(const struct attributor *attributor, uint32_t suspect);
