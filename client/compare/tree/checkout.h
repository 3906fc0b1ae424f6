/* Writes a snapshot into a folder that shares nothing writable with the user's files. */
#pragma once

#include "client/compare/tree/snapshot.h"

/* In 1990. A committed program or object is then out of date for any build that can make it. */
#define TIME_OF_COMPILED_FILES (INT64_C(631152000) * (int64_t)NS_PER_SECOND)

/*
 * Writes the files at `paths`, and gives each repository of the snapshot a private .git. Files that
 * differ from `base` count as the latest, as they would in the tree of the person who edited them.
 * Returns the files and folders outside the project that were copied in place of links.
 */
struct command_line checkout_write(const struct repository *repository,
				   const struct snapshot *snapshot, const struct snapshot *base,
				   const struct command_line *paths, const char *root);
/* Copies a file or a folder, with what its links lead to in their place. */
void checkout_copy(const char *from, const char *to);
