/* What a build may read outside its tree. If any of it changes, a kept tree is built from nothing.
 */
#pragma once

#include "client/compare/tree/ledger.h"

/*
 * Adds to the ledger the system's tools, and the files and folders that are named by an absolute
 * path in `texts`, or in a text file that the build read or made. Folders that hold one of `homes`
 * are too wide to count, and so are those that changed after `started`, which the build writes to.
 */
void outside_collect(struct ledger *ledger, const struct command_line *texts,
		     const struct command_line *homes, int64_t started);
/* The first of them that has changed since the build, or NULL. */
const char *outside_changed(const struct ledger *ledger);
