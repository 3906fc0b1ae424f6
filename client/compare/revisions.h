/* Builds the two versions of a project, and makes sure that each runs its own code. */
#pragma once

#include "client/compare/trials.h"

/* `commits[1]` is NULL for the working tree. Sets the sides of `trials`, and warms them up. */
void revisions_prepare(struct project *project, const char *const commits[2],
		       struct trials *trials);
