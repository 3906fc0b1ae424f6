#include "source/pushed.h"

#include <git2.h>
#include <unistd.h>

#include "base/path.h"
#include "base/vec.h"
#include "source/git.h"

struct pushed_repository {
	const char *root;
	git_repository *handle;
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

/* The file need not exist any more. NULL if it is in no work tree. */
static const char *root_above(struct pool *pool, const char *path)
{
	char *root = pool_strdup(pool, path);

	for (char *slash; (slash = strrchr(root, '/'));) {
		*slash = '\0';
		if (access(pool_printf(pool, "%s/.git", root), F_OK) == 0)
			return *root ? root : "/";
	}
	return NULL;
}

static void close_repository(void *argument)
{
	struct pushed_repository *repository = argument;

	git_object_free(repository->tree);
	git_repository_free(repository->handle);
}

static struct pushed_repository *open_repository(struct pool *pool, const char *root)
{
	struct pushed_repository *repository = pool_new(pool, struct pushed_repository);

	repository->root = pool_strdup(pool, root);
	pool_defer(pool, close_repository, repository);
	git_start();
	if (git_repository_open_ext(&repository->handle, root, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL))
		repository->handle = NULL;
	return repository;
}

/* A shallow clone is CI's, and the next job's clone will lack its commit. */
static void find_pushed_commit(struct pushed_repository *repository)
{
	git_repository *handle = repository->handle;
	git_object *remote = NULL, *commit = NULL;
	git_reference *upstream = NULL;
	git_oid head;

	if (!handle || git_repository_is_shallow(handle))
		return;
	if ((git_revparse_ext(&remote, &upstream, handle, "@{upstream}") == 0 ||
	     git_revparse_ext(&remote, &upstream, handle, "refs/remotes/origin/HEAD") == 0) &&
	    upstream && git_reference_is_remote(upstream) &&
	    git_reference_name_to_id(&head, handle, "HEAD") == 0 &&
	    git_merge_base(&repository->commit, handle, &head, git_object_id(remote)) == 0 &&
	    git_object_lookup(&commit, handle, &repository->commit, GIT_OBJECT_COMMIT) == 0)
		git_object_peel(&repository->tree, commit, GIT_OBJECT_TREE);
	git_object_free(commit);
	git_object_free(remote);
	git_reference_free(upstream);
}

static const struct pushed_repository *repository_at(struct pushed_files *files, const char *root)
{
	vec_each (known, &files->repositories)
		if (same_text((*known)->root, root))
			return *known;
	struct pushed_repository *repository = open_repository(files->pool, root);

	find_pushed_commit(repository);
	vec_push(files->pool, &files->repositories, repository);
	return repository;
}

const char *pushed_reference(struct pushed_files *files, const char *path,
			     const struct source_text *text)
{
	SCRATCH_POOL(scratch, files->pool);
	const char *root = root_above(scratch, path);
	const struct pushed_repository *repository = root ? repository_at(files, root) : NULL;
	char blob[GIT_OID_HEXSZ + 1], commit[GIT_OID_HEXSZ + 1];
	git_tree_entry *entry;
	git_oid id;

	if (!repository || !repository->tree ||
	    git_odb_hash(&id, text->bytes, text->size, GIT_OBJECT_BLOB) != 0 ||
	    git_tree_entry_bypath(&entry, (const git_tree *)repository->tree,
				  path_below(path, root)) != 0)
		return NULL;
	bool is_same = git_oid_equal(&id, git_tree_entry_id(entry));

	git_tree_entry_free(entry);
	return is_same ? pool_printf(files->pool, "%s %s", git_oid_tostr(blob, sizeof(blob), &id),
				     git_oid_tostr(commit, sizeof(commit), &repository->commit))
		       : NULL;
}

static void free_blob(void *blob)
{
	git_blob_free(blob);
}

const struct source_text *pushed_text(struct pool *pool, const char *reference, const char *path)
{
	SCRATCH_POOL(scratch, pool);
	const char *root = root_above(scratch, path);
	git_repository *handle = root ? open_repository(scratch, root)->handle : NULL;
	const struct source_text *text = NULL;
	git_blob *blob;
	git_oid id;

	if (!handle || git_oid_fromstrn(&id, reference, strcspn(reference, " ")) != 0 ||
	    git_blob_lookup(&blob, handle, &id) != 0)
		return NULL;
	pool_defer(scratch, free_blob, blob);
	error_free(source_text_from_buffer(pool, path, git_blob_rawcontent(blob),
					   (size_t)git_blob_rawsize(blob), &text));
	return text;
}
