/* Makes a difference of every hunk, and weighs how likely it is to change costs at all. */
#pragma once

#include "query/explain/suspects.h"

#define STEERING_WORDS "if else for while do loop match switch case return break continue goto "

void differences_add_hunks(struct suspects *suspects);
/* Whether a line of either side has one of these words, each of which is followed by a space. */
bool hunk_has_word(const struct source_hunks *hunks, const struct source_hunk *hunk,
		   const char *words);
