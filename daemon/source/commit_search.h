/* Finds the commit that made an edit, as `git log -S` would, and sees through renames and moves. */
#pragma once

#include "source/text.h"

struct commit_question {
	const char *path;     /* of the file, in the work tree */
	const char *old_path; /* likewise, of the file that `before` has the code in; or NULL */
	const char *before, *after; /* revisions */
	/* A line of the edit, which `after` has more often than `before` if it was added, else
	 * less. */
	struct source_line line;
	bool was_added;
};

struct found_commit {
	const char *hash; /* NULL if there is none, as for an edit that is not committed */
	const char *subject;
	bool is_undone; /* `before` has the commit, and `after` is older */
};

/* Whether they differ in white space at most. */
bool source_lines_are_alike(struct source_line one, struct source_line other);
/* How many lines of the text are like this one. */
size_t source_count_line(const struct source_text *text, struct source_line line);
/* A repository that cannot be read gives no commit. */
struct found_commit commit_search(struct pool *pool, const struct commit_question *question);
