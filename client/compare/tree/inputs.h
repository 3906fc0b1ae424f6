/* Brings a side the inputs of its command that are in no revision. */
#pragma once

#include "client/compare/tree/repository.h"

/*
 * Copies what the words or the variables name in the tree at `root`, if only the user's tree has
 * it. Code that was compiled is never copied: both sides would then run the user's own build.
 */
void inputs_copy(const struct repository *repository, const char *root, const char *const *words,
		 const char *const *environment);
