/* Proves the causes of what a comparison of two revisions found, and notes that in its recordings.
 */
#pragma once

#include "client/compare/trials.h"

/* `params` are those of `explain` for the recorded sides. It does nothing unless it is slower. */
void proof_seek(struct project *project, struct trials *trials, const cJSON *params,
		unsigned most_builds);
