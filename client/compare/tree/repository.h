/* The user's repository, and private git folders that read its objects and never write to it. */
#pragma once

#include "client/compare/tree/git.h"

struct repository {
	const char *root;   /* of the user's working tree, with no link in it */
	const char *prefix; /* the working folder below it, which can be empty */
	const char *object_format;
	/* The git folder of the repository itself, and then those of its submodules. */
	const char **git_folders;
	size_t git_folder_count;
	/* A git folder for this comparison. Uncommitted files and hybrids become objects in it. */
	const char *scratch;
};

/* Finds the repository of the working folder, or ends the program. */
struct repository repository_open(void);
/* The id of the commit that a revision names. `option` is for the message if there is none. */
const char *repository_find_commit(const struct repository *repository, const char *option,
				   const char *revision);
/* Makes `scratch` in this folder. The functions below need it. */
void repository_make_scratch(struct repository *repository, const char *folder);

static inline struct git_place repository_of_user(const struct repository *repository)
{
	return (struct git_place){repository->root, NULL};
}

/* Sees every object, of submodules and of the scratch folder too. */
struct git_place repository_for_reading(const struct repository *repository);
/* Sees only the scratch folder, as git would otherwise touch an object that the user has already.
 */
struct git_place repository_for_writing(const struct repository *repository);
/* The git folder that has this commit, or NULL. */
const char *repository_holder_of(const struct repository *repository, const char *commit);
/*
 * Makes or updates `folder`/.git as a repository of its own, with the history, the references and
 * the settings of `original`. `head` is NULL if there is no commit yet.
 */
void repository_make_private(const struct repository *repository, const char *folder,
			     const char *original, const char *head);
