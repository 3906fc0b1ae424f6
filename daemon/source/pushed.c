#include "source/pushed.h"

#include <git2.h>
#include <limits.h>
#include <stdio.h>

#include "base/path.h"
#include "base/vec.h"
#include "source/git.h"

struct pushed_repository {
	const char *root;
	git_object *tree; /* of the last commit before HEAD that is pushed; NULL if there is none */
	git_oid commit;
};

struct pushed_files {
	struct pool *pool;
	VEC(struct pushed_repository *) repositories;
};

struct pushed_files *pushed_files_create(struct pool *pool)
{
	return pool_copy(pool, &(struct pushed_files){.pool = pool}, sizeof(struct pushed_files));
}

static struct work_tree_place place_of(struct pool *pool, const char *path)
{
	return git_work_tree_of(pool, pool_strndup(pool, path, (size_t)(base_name(path) - path)));
}

/* NULL if it cannot be read, and then it holds nothing safely. */
static git_repository *open_repository(struct pool *pool, const char *root)
{
	git_repository *handle = NULL;

	if (root)
		error_free(git_open(pool, root, &handle));
	return handle;
}

static void free_tree(void *tree)
{
	git_object_free(tree);
}

/* libgit2 1.5 leaks memory when it looks up a remote, so its usual refspec is assumed. */
static bool find_upstream(git_repository *handle, git_oid *out)
{
	git_reference *branch = NULL;
	git_buf remote = {0}, merge = {0};
	char name[PATH_MAX] = "";

	if (git_repository_head(&branch, handle) == 0 &&
	    git_branch_upstream_remote(&remote, handle, git_reference_name(branch)) == 0 &&
	    git_branch_upstream_merge(&merge, handle, git_reference_name(branch)) == 0 &&
	    starts_with(merge.ptr, "refs/heads/"))
		snprintf(name, sizeof(name), "refs/remotes/%s/%s", remote.ptr,
			 merge.ptr + strlen("refs/heads/"));
	git_buf_dispose(&merge);
	git_buf_dispose(&remote);
	git_reference_free(branch);
	return (*name && git_reference_name_to_id(out, handle, name) == 0) ||
	       git_reference_name_to_id(out, handle, "refs/remotes/origin/HEAD") == 0;
}

/* A shallow clone is CI's, and the next job's clone will lack its commit. */
static void find_pushed_commit(git_repository *handle, struct pushed_repository *repository)
{
	git_object *commit = NULL;
	git_oid head, upstream;

	if (handle && !git_repository_is_shallow(handle) && find_upstream(handle, &upstream) &&
	    git_reference_name_to_id(&head, handle, "HEAD") == 0 &&
	    git_merge_base(&repository->commit, handle, &head, &upstream) == 0 &&
	    git_object_lookup(&commit, handle, &repository->commit, GIT_OBJECT_COMMIT) == 0)
		git_object_peel(&repository->tree, commit, GIT_OBJECT_TREE);
	git_object_free(commit);
}

static const struct pushed_repository *repository_at(struct pushed_files *files, const char *root)
{
	vec_each (known, &files->repositories)
		if (same_text((*known)->root, root))
			return *known;
	struct pushed_repository *repository = pool_new(files->pool, struct pushed_repository);

	repository->root = pool_strdup(files->pool, root);
	find_pushed_commit(open_repository(files->pool, root), repository);
	pool_defer(files->pool, free_tree, repository->tree);
	vec_push(files->pool, &files->repositories, repository);
	return repository;
}

const char *pushed_reference(struct pushed_files *files, const char *path,
			     const struct source_text *text)
{
	SCRATCH_POOL(scratch, files->pool);
	struct work_tree_place place = place_of(scratch, path);
	const struct pushed_repository *repository =
		place.root ? repository_at(files, place.root) : NULL;
	char blob[GIT_OID_HEXSZ + 1], commit[GIT_OID_HEXSZ + 1];
	git_tree_entry *entry;
	git_oid id;

	if (!repository || !repository->tree ||
	    git_odb_hash(&id, text->bytes, text->size, GIT_OBJECT_BLOB) != 0 ||
	    git_tree_entry_bypath(&entry, (const git_tree *)repository->tree,
				  path_join(scratch, place.path, base_name(path))) != 0)
		return NULL;
	bool is_same = git_oid_equal(&id, git_tree_entry_id(entry));

	git_tree_entry_free(entry);
	return is_same ? pool_printf(files->pool, "%s %s", git_oid_tostr(blob, sizeof(blob), &id),
				     git_oid_tostr(commit, sizeof(commit), &repository->commit))
		       : NULL;
}

const struct source_text *pushed_text(struct pool *pool, const char *reference, const char *path)
{
	SCRATCH_POOL(scratch, pool);
	git_repository *handle = open_repository(scratch, place_of(scratch, path).root);
	const struct source_text *text = NULL;
	git_oid id;

	if (handle && git_oid_fromstrn(&id, reference, strcspn(reference, " ")) == 0)
		error_free(git_read_blob(pool, handle, &id, path, NULL, &text));
	return text;
}
