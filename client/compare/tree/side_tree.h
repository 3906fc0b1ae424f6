/* A private tree in which one version of the project is built and run, and kept for the next time.
 */
#pragma once

#include "client/base/json.h"
#include "client/compare/tree/ledger.h"
#include "client/compare/tree/redirect.h"
#include "client/compare/workspace.h"

/* What all trees of a comparison have in common. */
struct project {
	struct repository repository;
	struct workspace workspace;
	const char *scratch;
	const char *build;     /* a command for the shell; NULL if there is nothing to build */
	bool builds_as_is;     /* the build is not made to keep debug information */
	bool aligns_functions; /* to rule out the layout of the code as a cause */
	const char *const *command;
	struct snapshot ends[2];     /* the old side and the new side */
	struct command_line changed; /* the paths in which they differ */
};

struct side_tree {
	const struct project *project;
	const char *root;
	const char *folder; /* where the build and the command run */
	struct redirect redirect;
	const char *const *environment; /* for both */
	struct snapshot snapshot;	/* what it holds now */
	struct ledger ledger;
	int64_t build_start, build_end; /* of the last build; both are 0 if none was needed */
};

/* `role` has three letters. A later comparison gets the same tree for the same role. */
struct side_tree *side_tree_open(const struct project *project, const char *role);

struct built {
	struct finished finished; /* of the build command; its status is 0 if it was not run */
	enum tree_state start;	  /* what the tree was like before */
};

/*
 * Makes the tree what a clean build of the snapshot would give. A build that fails is a result.
 * With `is_expected_to_build`, a failure in a kept tree is always tried again from nothing.
 */
struct built side_tree_build(struct side_tree *tree, const struct snapshot *snapshot,
			     bool is_expected_to_build);
/* A command of the user's as it runs in this tree. This copies the inputs that it names. */
struct launch side_tree_launch(const struct side_tree *tree, const char *const *words);
/* The notes (proto/notes.h) from which the daemon learns where the sources of a recording are. */
cJSON *side_tree_notes(const struct side_tree *tree);
/* Whether the build or a watched run has opened this source, or may have. */
bool side_tree_has_read(const struct side_tree *tree, const char *name);
/* Adds to the ledger what a run opened. Returns false if it surely opened nothing in the tree. */
bool side_tree_note_run(struct side_tree *tree, struct open_watch *watch, int64_t start);
/* Has the next comparison build it from nothing. */
void side_tree_forget(const struct side_tree *tree);
