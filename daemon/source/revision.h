/* Sources at a git revision, in whichever repositories hold them. */
#pragma once

#include "source/git.h"

struct repository {
	const char *root;
	struct git_snapshot *snapshot; /* NULL if it lacks the revision or cannot be read */
	/* Why `snapshot` is NULL. */
	struct error *failure;
};

/* For one request. */
struct revision;

/* Keeps the pointers, and opens nothing yet. `cwd` can be NULL. */
struct revision *revision_create(struct pool *pool, const char *name, const char *cwd);
/* The same revision, for use in another pool. NULL stays NULL. */
struct revision *revision_fork(struct pool *pool, const struct revision *frozen);
/* `*where` is set if there are candidates. */
struct error *revision_search(struct revision *revision, const struct sought *sought,
			      struct candidates *out, const struct repository **where);
/* Fails unless some repository has the revision. */
struct error *revision_check(struct revision *revision);
const char *revision_renamed_to(struct revision *revision, const char *path);
