/* Finds the edits without which others cannot be undone. It knows no language. */
#pragma once

#include "client/compare/experiment/edits.h"

/*
 * Adds to `set` the nearest edits of `within` that could mend a hybrid that failed, and printed
 * `errors`. Returns false if there are none.
 */
bool entangled_widen(const struct edits *edits, bool *set, const bool *within, const char *errors);

/* One edit cannot be undone without another. */
struct edit_need {
	size_t edit, needed;
};

struct edit_needs {
	struct edit_need *list;
	size_t count;
};

/* Guesses them from the names that edits define and use, which saves builds that would fail. */
struct edit_needs entangled_foresee(const struct edits *edits);
/* Adds to `set` all that it needs of `within`. */
void entangled_close(const struct edit_needs *needs, bool *set, const bool *within);
