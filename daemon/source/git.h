/* One revision of one repository, read through libgit2: no shell, and no network. */
#pragma once

#include "source/file_list.h"
#include "source/text.h"

/* Call it before any use of libgit2. The first call takes some milliseconds. */
void git_start(void);
/* "<text>: <libgit2's last message>". */
struct error *git_failure(enum error_kind kind, const char *text);

/* For one thread at a time. */
struct git_snapshot;

/* `root` is the top of a work tree. The snapshot goes with `pool`. */
struct error *git_snapshot_open(struct pool *pool, const char *root, const char *revision,
				struct git_snapshot **out);
const struct file_list *git_snapshot_files(const struct git_snapshot *snapshot);
/* The commit, as text, that the snapshot records for the submodule at `path`; or NULL. */
const char *git_snapshot_submodule(const struct git_snapshot *snapshot, const char *path);
struct error *git_snapshot_read(struct pool *pool, const struct git_snapshot *snapshot,
				const struct listed *file, const struct source_text **out);

/* A file that was renamed or added between the revision and the index. */
struct path_change {
	const char *then; /* NULL if added */
	const char *now;
};

/*
 * Looks a change up by its path in the revision or by its path now; pass NULL for the other.
 * Returns NULL if that file was neither renamed nor added.
 */
const struct path_change *git_snapshot_change(struct git_snapshot *snapshot, const char *then,
					      const char *now);
