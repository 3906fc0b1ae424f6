#include "source/git.h"

#include <git2.h>
#include <pthread.h>

#include "base/hash.h"
#include "base/job.h"
#include "base/path.h"
#include "source/text_cache.h"

struct path_changes {
	VEC(struct path_change) list;
};

struct git_snapshot {
	struct pool *pool;
	const char *root, *revision;
	git_repository *repository;
	git_object *tree;
	const struct file_list *list;
	const struct path_changes *changes; /* made when first needed */
};

static void initialise(void)
{
	/* None of these changes how objects are read, but libgit2 refuses what it does not know. */
	static const char *extensions[] = {"worktreeconfig", "partialclone", "preciousobjects",
					   "relativeworktrees"};

	git_libgit2_init();
	git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions, COUNT_OF(extensions));
	/* What is worth keeping is in our own cache, where the budget counts it. */
	git_libgit2_opts(GIT_OPT_ENABLE_CACHING, 0);
}

void git_start(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, initialise);
}

struct error *git_failure(enum error_kind kind, const char *text)
{
	const git_error *last = git_error_last();

	return error_new(kind, "%s: %s", text, last ? last->message : "libgit2 gave no reason");
}

static void free_object(void *object)
{
	git_object_free(object);
}

static void free_diff(void *diff)
{
	git_diff_free(diff);
}

static void close_snapshot(void *argument)
{
	struct git_snapshot *snapshot = argument;

	git_object_free(snapshot->tree);
	git_repository_free(snapshot->repository);
}

static struct cache_key key_of_object(enum cache_kind kind, const git_oid *id)
{
	struct cache_key key = {.kind = kind};

	memcpy(key.words, id->id, sizeof(id->id));
	return key;
}

static struct error *list_tree(const struct git_snapshot *snapshot, const git_oid *id,
			       const char *folder, size_t *entries_left, struct file_list *list)
{
	struct pool *pool = list->last_by_name.pool;
	SCRATCH_POOL(scratch, snapshot->pool);
	git_tree *tree;

	job_poll();
	if (git_tree_lookup(&tree, snapshot->repository, id) != 0)
		return git_failure(ERROR_CORRUPT,
				   pool_printf(scratch, "cannot read revision %s in %s",
					       snapshot->revision, snapshot->root));
	pool_defer(scratch, free_object, tree);
	for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
		if (*entries_left == 0 || path_component_count(folder) > FILE_LIST_MAX_DEPTH) {
			list->cut = true;
			break;
		}
		--*entries_left;

		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
		const git_oid *inner = git_tree_entry_id(entry);
		const char *path = path_join(pool, folder, git_tree_entry_name(entry));
		git_filemode_t mode = git_tree_entry_filemode(entry);

		if (mode == GIT_FILEMODE_TREE)
			TRY(list_tree(snapshot, inner, path, entries_left, list));
		else if (mode == GIT_FILEMODE_BLOB || mode == GIT_FILEMODE_BLOB_EXECUTABLE)
			file_list_add(list, path, pool_copy(pool, inner, sizeof(*inner)));
	}
	return NULL;
}

static struct error *list_snapshot(struct git_snapshot *snapshot)
{
	const git_oid *id = git_object_id(snapshot->tree);
	struct cache_key key = key_of_object(CACHE_TREE, id);

	snapshot->list = source_cache_find(snapshot->pool, &key);
	if (snapshot->list)
		return NULL;
	SCRATCH_POOL(contents, snapshot->pool);
	struct file_list *list = pool_new(contents, struct file_list);
	size_t entries_left = FILE_LIST_MAX_ENTRIES;

	list->last_by_name.pool = contents;
	TRY(list_tree(snapshot, id, "", &entries_left, list));
	source_cache_put(&key, shared_create(snapshot->pool, TAKE(contents), list));
	snapshot->list = list;
	return NULL;
}

static struct error *resolve_revision(struct git_snapshot *snapshot)
{
	git_object *named = NULL;
	int status = git_revparse_single(&named, snapshot->repository, snapshot->revision);

	if (status == 0)
		status = git_object_peel(&snapshot->tree, named, GIT_OBJECT_TREE);
	git_object_free(named);
	if (status == 0)
		return NULL;
	return git_failure(
		ERROR_NOT_FOUND,
		pool_printf(snapshot->pool,
			    "'%s' is neither a folder nor a revision of the repository in %s",
			    snapshot->revision, snapshot->root));
}

struct error *git_snapshot_open(struct pool *pool, const char *root, const char *revision,
				struct git_snapshot **out)
{
	struct git_snapshot *snapshot = pool_new(pool, struct git_snapshot);

	*snapshot = (struct git_snapshot){.pool = pool, .root = root, .revision = revision};
	pool_defer(pool, close_snapshot, snapshot);
	git_start();
	if (git_repository_open_ext(&snapshot->repository, root, GIT_REPOSITORY_OPEN_NO_SEARCH,
				    NULL) != 0)
		return git_failure(ERROR_IO,
				   pool_printf(pool, "cannot open the repository in %s", root));
	TRY(resolve_revision(snapshot));
	TRY(list_snapshot(snapshot));
	*out = snapshot;
	return NULL;
}

const struct file_list *git_snapshot_files(const struct git_snapshot *snapshot)
{
	return snapshot->list;
}

const char *git_snapshot_submodule(const struct git_snapshot *snapshot, const char *path)
{
	char commit[2 * sizeof(git_oid) + 1] = "";
	git_tree_entry *entry;

	if (git_tree_entry_bypath(&entry, (const git_tree *)snapshot->tree, path) != 0)
		return NULL;
	if (git_tree_entry_filemode(entry) == GIT_FILEMODE_COMMIT)
		git_oid_tostr(commit, sizeof(commit), git_tree_entry_id(entry));
	git_tree_entry_free(entry);
	return *commit ? pool_strdup(snapshot->pool, commit) : NULL;
}

/* Without unpacking it. 0 if it cannot be read. */
static size_t blob_size(git_repository *repository, const git_oid *id)
{
	git_odb *objects;
	git_object_t type;
	size_t size = 0;

	if (git_repository_odb(&objects, repository) != 0)
		return 0;
	if (git_odb_read_header(&size, &type, objects, id) != 0)
		size = 0;
	git_odb_free(objects);
	return size;
}

struct error *git_snapshot_read(struct pool *pool, const struct git_snapshot *snapshot,
				const struct listed *file, const struct source_text **out)
{
	struct cache_key key = key_of_object(CACHE_BLOB, file->blob);
	const struct source_text *cached = source_cache_find(pool, &key);

	if (cached) {
		*out = cached;
		return NULL;
	}
	SCRATCH_POOL(scratch, pool);
	const char *name = pool_printf(scratch, "%s:%s", snapshot->revision, file->path);
	git_blob *blob;

	job_poll();
	TRY(text_check_size(name, blob_size(snapshot->repository, file->blob)));
	if (git_blob_lookup(&blob, snapshot->repository, file->blob) != 0)
		return git_failure(ERROR_CORRUPT, pool_printf(scratch, "cannot read %s", name));
	pool_defer(scratch, free_object, blob);

	struct source_line bytes = {git_blob_rawcontent(blob), (size_t)git_blob_rawsize(blob)};

	return text_from_bytes(pool, name, bytes, &key, out);
}

/* The index stands for the work tree, which is slow to compare. If it is unreadable, none. */
static void list_changes(struct pool *pool, const struct git_snapshot *snapshot,
			 struct path_changes *changes)
{
	SCRATCH_POOL(scratch, pool);
	git_diff_find_options renames = {.version = GIT_DIFF_FIND_OPTIONS_VERSION,
					 .flags = GIT_DIFF_FIND_RENAMES};
	git_diff *diff;

	if (git_diff_tree_to_index(&diff, snapshot->repository, (git_tree *)snapshot->tree, NULL,
				   NULL) != 0)
		return;
	pool_defer(scratch, free_diff, diff);
	if (git_diff_find_similar(diff, &renames) != 0)
		return;
	for (size_t i = 0; i < git_diff_num_deltas(diff); i++) {
		const git_diff_delta *delta = git_diff_get_delta(diff, i);
		const char *then = delta->status == GIT_DELTA_RENAMED ? delta->old_file.path : NULL;

		if (then || delta->status == GIT_DELTA_ADDED)
			vec_push(pool, &changes->list,
				 (struct path_change){pool_strdup(pool, then),
						      pool_strdup(pool, delta->new_file.path)});
	}
}

static const struct path_changes *find_changes(const struct git_snapshot *snapshot)
{
	struct cache_key key = key_of_object(CACHE_RENAMES, git_object_id(snapshot->tree));
	const char *index =
		path_join(snapshot->pool, git_repository_path(snapshot->repository), "index");
	struct stat status;
	bool has_index = stat(index, &status) == 0 && S_ISREG(status.st_mode);
	struct file_identity identity =
		has_index ? file_identity_of(&status) : (struct file_identity){0};

	key.words[4] = hash_bytes(&identity, sizeof(identity), 0);

	const struct path_changes *cached = source_cache_find(snapshot->pool, &key);

	if (cached)
		return cached;
	struct pool *contents = pool_create(snapshot->pool);
	struct path_changes *changes = pool_new(contents, struct path_changes);

	if (has_index)
		list_changes(contents, snapshot, changes);
	source_cache_put(&key, shared_create(snapshot->pool, contents, changes));
	return changes;
}

const struct path_change *git_snapshot_change(struct git_snapshot *snapshot, const char *then,
					      const char *now)
{
	if (!snapshot->changes)
		snapshot->changes = find_changes(snapshot);
	vec_each (change, &snapshot->changes->list)
		if (then ? same_text(change->then, then) : same_text(change->now, now))
			return change;
	return NULL;
}
