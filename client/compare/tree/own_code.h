/*
 * Checks that each side runs its own code. If both ran the same by mistake, no slowdown could show.
 * A check that fails ends the program with the cause and the mend.
 */
#pragma once

#include "client/compare/tree/side_tree.h"

/* Watches the files of the user's tree in which the sides differ. */
struct open_watch *own_code_watch_user(const struct project *project);
/* Ends that watch of a build, which must not have read such a file in place of its own. */
void own_code_check_build(const struct side_tree *tree, const char *side, struct open_watch *watch);
/* The build of the second side must not have replaced what the first one installed. */
void own_code_check_installs(struct side_tree *const trees[2]);
/* Ends a watch of a run. Returns the first file that was opened, or NULL. */
const char *own_code_first_opened(struct open_watch *watch);
/* Checks the binaries that have samples in a recording of each side. */
void own_code_check_binaries(struct side_tree *const trees[2], const char *const recordings[2]);
/* Fails with the kind `not-own-code`. */
PRINTF_LIKE(2)
_Noreturn void own_code_refuse(const struct side_tree *tree, const char *format, ...);
