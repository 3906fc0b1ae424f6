/* The commits of one repository, newest first, and their files. For one thread at a time. */
#pragma once

#include "base/vec.h"
#include "source/text.h"

/* Commits and blobs are known by numbers, which it gives out as it meets them. */
struct git_history;

enum {
	GIT_HISTORY_MAX_COMMITS = 20000,
};

/* `root` is the top of a work tree. The history goes with `pool`. */
struct error *git_history_open(struct pool *pool, const char *root, struct git_history **out);
/* Changes when the repository gets new commits or objects. */
uint64_t git_history_stamp(struct git_history *history);

/* The commit that is checked out, or NO_ID. */
uint32_t git_history_head(struct git_history *history);
/* What the reflog says was checked out then: several commits if HEAD moved within that second. */
id_vec git_history_heads_at(struct git_history *history, int64_t seconds);
/* The commit at this place among all that branches, tags, the reflog and the stash lead to. */
uint32_t git_history_nth(struct git_history *history, size_t place);

int64_t git_history_time(const struct git_history *history, uint32_t commit);
const char *git_history_id(struct pool *pool, const struct git_history *history, uint32_t commit);
const char *git_history_subject(struct pool *pool, const struct git_history *history,
				uint32_t commit);

/* The file's blob, or NO_ID if the commit has no such file. The path is below the root. */
uint32_t git_history_blob(struct git_history *history, uint32_t commit, const char *path);
/* NULL if it cannot be read. */
const struct source_text *git_history_text(struct pool *pool, struct git_history *history,
					   uint32_t blob);
bool git_history_ignores(struct git_history *history, const char *path);

/* If a part of the history was out of reach so far: why, and the mend. Else NULL. */
const char *git_history_gap(struct pool *pool, struct git_history *history);
