/* Temporary checkouts of the user's repository. A failure ends the program. */
#pragma once

#include "client/base/json.h"
#include "client/record/process.h"

struct worktrees {
	const char *root;   /* of the user's working tree */
	const char *prefix; /* the working folder below it: empty, or with a slash at its end */
	/* A file that lists those made, so that another process can remove them. */
	int journal;
};

/* Finds the repository of the working folder. */
struct worktrees worktrees_open(void);
/* The id of the commit that a revision names. `option` is for the message if there is none. */
const char *worktrees_find_commit(const struct worktrees *worktrees, const char *option,
				  const char *revision);
/* Checks out a commit, or for NULL copies the working tree as it is. Submodules come too. */
void worktrees_add(const struct worktrees *worktrees, const char *commit, const char *path);
/* An object whose keys are a worktree's untracked folders, and untracked files but compiled ones.
 */
cJSON *worktrees_list_untracked(const char *path);
/* Copies the inputs that a command names, if the working folder has them and `folder` does not. */
void worktrees_copy_inputs(const char *const *command, const char *folder);
void worktrees_remove_all(const struct worktrees *worktrees);
