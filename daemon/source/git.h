/* One revision of one repository, read through libgit2: no shell, and no network. */
#pragma once

#include "source/cache.h"
#include "source/file_list.h"
#include "source/text.h"

/* Call it before any use of libgit2. The first call takes some milliseconds. */
void git_start(void);
/* "<text>: <libgit2's last message>". */
struct error *git_failure(enum error_kind kind, const char *text);

/* A folder on this machine, as a place in a work tree. */
struct work_tree_place {
	const char *root; /* NULL if it is in none */
	const char *path; /* relative to the root */
};

/* The folder need not exist any more. */
struct work_tree_place git_work_tree_of(struct pool *pool, const char *folder);

struct git_repository;
struct git_oid;
struct git_object;

/* `root` is the top of a work tree. The repository goes with `pool`. An error names the mend. */
struct error *git_open(struct pool *pool, const char *root, struct git_repository **out);
/*
 * The one way to look a revision up, since it notes the result as an input (base/inputs.h). Returns
 * libgit2's status. The object goes with `pool`, which must not outlast the repository.
 */
int git_resolve(struct pool *pool, const char *root, struct git_repository *repository,
		const char *revision, struct git_object **out);
/* `name` is for errors. Caches the text under `key`, unless that is NULL. */
struct error *git_read_blob(struct pool *pool, struct git_repository *repository,
			    const struct git_oid *id, const char *name, const struct cache_key *key,
			    const struct source_text **out);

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
