/* The commits between the old side and the new one. */
#pragma once

#include "client/compare/experiment/edits.h"

/* One step on the way from the old side to the new one. */
struct history_step {
	const char *from, *to; /* commits; `to` is NULL for the working tree */
	/* The commit whose edits this step makes, or undoes; NULL if it is no single commit. */
	const char *commit, *subject;
	bool is_undone;
	const char *merged;	   /* the second parent of a merge, or NULL */
	struct command_line paths; /* that it changes; unknown where `commit` is NULL */
};

struct history {
	struct history_step *steps;
	size_t count;
};

/* Goes back from `old` to where the two parted, and on to `new`, by first parents. */
struct history history_between(const struct repository *repository, const char *old,
			       const char *new);
/* The step that one commit makes, or undoes. It is all zero for a commit of a submodule. */
struct history_step history_step_of(const struct repository *repository, const char *commit,
				    bool is_undone);
/* The steps of the branch that a step merges. */
struct history history_of_branch(const struct repository *repository,
				 const struct history_step *merge);
/*
 * The commits, of any branch, that wrote or removed the lines of the edits in `set`, or earlier
 * forms of those lines. They are in their order, but one need not follow on from the other.
 */
struct history history_of_edits(const struct repository *repository, const char *old,
				const char *new, const struct edits *edits, const bool *set);
