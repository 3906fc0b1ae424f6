/* Finds the edits without which others cannot be undone. It knows no language. */
#pragma once

#include "client/compare/experiment/edits.h"

/*
 * Adds to `set` the nearest edits of `within` that could mend a hybrid that failed, and printed
 * `errors`. `attempt` counts from 0: later ones reach further. Returns false if there are none.
 */
bool entangled_widen(const struct edits *edits, bool *set, const bool *within, const char *errors,
		     unsigned attempt);
