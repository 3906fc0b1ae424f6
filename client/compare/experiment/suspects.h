/* Turns what the profiles suggest into edits to undo, and into odds for the search. */
#pragma once

#include "client/compare/experiment/history.h"
#include "client/compare/experiment/laboratory.h"

/* Whether a build or a run of either side has read the file, or one in the folder, of this name. */
bool suspects_include_path(const struct laboratory *laboratory, const char *path);
/* The edits at a place that the daemon names. NULL if there are none. */
bool *suspects_at(const struct laboratory *laboratory, const struct edits *edits,
		  const cJSON *place);
/* For each edit, how likely it is to be the cause. */
double *suspects_weigh_edits(const struct laboratory *laboratory, const struct edits *edits);
/* Likewise for a step; 0 if it changes nothing that either side reads. */
double suspects_weigh_step(const struct laboratory *laboratory, const struct history_step *step);
