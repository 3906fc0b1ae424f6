#include "source/git.h"

#include <ctype.h>
#include <git2.h>
#include <limits.h>
#include <pthread.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/inputs.h"
#include "base/job.h"
#include "base/path.h"
#include "source/git_handle.h"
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
	/* zlib's checksum finds damage too, and SHA-1 would take most of a search's time. */
	git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
}

void git_start(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, initialise);
}

struct error *git_failure(enum error_kind kind, const char *text)
{
	const git_error *last = git_error_last();

	/* An object that is missing or unreadable can be mended in ways that leave no other trace.
	 */
	inputs_distrust();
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

/* In a linked work tree or a submodule, .git is a file. */
static bool is_work_tree(struct pool *pool, const char *folder)
{
	const char *marker = pool_printf(pool, "%s/.git", folder);
	mode_t type = input_file_type(marker);

	return S_ISREG(S_ISDIR(type) ? input_file_type(path_join(pool, marker, "HEAD")) : type);
}

struct work_tree_place git_work_tree_of(struct pool *pool, const char *folder)
{
	const char *real = input_real_path(pool, folder);

	if (real)
		folder = real;
	else if (strlen(folder) >= PATH_MAX)
		return (struct work_tree_place){0};

	char *root = pool_strdup(pool, folder);

	for (size_t size = strlen(root); size && root[size - 1] == '/';)
		root[--size] = '\0';
	while (!is_work_tree(pool, root)) {
		char *slash = strrchr(root, '/');

		if (!slash)
			return (struct work_tree_place){0};
		*slash = '\0';
	}
	const char *path = path_below(folder, root);

	return (struct work_tree_place){*root ? root : "/", pool_strdup(pool, path)};
}

/* For a command that the user may paste. */
static const char *shell_word(struct pool *pool, const char *text)
{
	struct buffer word = {.pool = pool};

	for (; *text; text++)
		buffer_printf(&word, "%s%c",
			      isalnum((unsigned char)*text) || *text & 0x80 ||
					      strchr("/._-+~@:", *text)
				      ? ""
				      : "\\",
			      *text);
	return buffer_text(&word);
}

static const char *why_unreadable(const char *message)
{
	if (strstr(message, "objectformat") || strstr(message, "sha256"))
		return "it uses SHA-256, which libgit2 cannot read";
	if (strstr(message, "refstorage"))
		return "it keeps its references in a reftable, which libgit2 cannot read";
	return message;
}

static int note_trust(const git_config_entry *entry, void *trusts_all)
{
	/* An empty value takes back all that came before. */
	if (!entry->value || !*entry->value || same_text(entry->value, "*"))
		*(bool *)trusts_all = same_text(entry->value, "*");
	return 0;
}

/* libgit2 1.5 does not know that `safe.directory=*` stands for every repository. */
static bool user_trusts_all(void)
{
	git_config *config = NULL;
	bool trusts_all = false;

	if (git_config_open_default(&config) == 0)
		git_config_get_multivar_foreach(config, "safe.directory", NULL, note_trust,
						&trusts_all);
	git_config_free(config);
	return trusts_all;
}

static struct error *open_handle(struct pool *pool, const char *root, git_repository **out)
{
	git_start();
	int status = git_handle_open(pool, root, out);

	if (status == 0)
		return NULL;
	const char *message = git_error_last() ? git_error_last()->message : "";

	/* libgit2 1.5 reports the absence of the setting in place of the owner. */
	bool is_foreign = status == GIT_EOWNER || strstr(message, "'safe.directory'");

	if (is_foreign && user_trusts_all() &&
	    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0) == 0 &&
	    git_handle_open(pool, root, out) == 0)
		return NULL;
	if (is_foreign)
		return error_new(
			ERROR_IO,
			"the repository in %s belongs to another user; if you trust it, run "
			"`git config --global --add safe.directory %s`",
			root, shell_word(pool, root));
	return error_new(ERROR_IO,
			 "cannot open the repository in %s: %s. Check the revision out with `git "
			 "worktree add --detach FOLDER REVISION`, and name that folder",
			 root, why_unreadable(message));
}

/* These files say where the repository is, and change when it gets objects from elsewhere. */
static void note_setup(struct pool *pool, const char *root, git_repository *repository)
{
	static const char *const names[] = {"config", "shallow", "objects/pack"};
	SCRATCH_POOL(scratch, pool);
	const char *marker = path_join(scratch, root, ".git");
	struct stat status;

	if (S_ISREG(input_file_type(marker)))
		input_stat(marker, &status);
	input_stat(path_join(scratch, git_repository_path(repository), "FETCH_HEAD"), &status);
	for (size_t i = 0; i < COUNT_OF(names); i++)
		input_stat(path_join(scratch, git_repository_commondir(repository), names[i]),
			   &status);
}

struct error *git_open(struct pool *pool, const char *root, git_repository **out)
{
	struct error *error = open_handle(pool, root, out);

	if (error)
		inputs_distrust();
	else
		note_setup(pool, root, *out);
	return error;
}

static uint64_t hash_resolution(int status, const git_object *named)
{
	return status ? (uint64_t)status : hash_bytes(git_object_id(named), sizeof(git_oid), 0);
}

/* The subject is the top of a work tree, a zero byte, and a revision. */
static uint64_t probe_revision(struct pool *pool, const void *subject)
{
	SCRATCH_POOL(scratch, pool);
	const char *root = subject;
	git_repository *repository = NULL;
	git_object *named = NULL;
	struct error *error = open_handle(scratch, root, &repository);

	error_free(error);
	if (error)
		return 0;
	int status = git_revparse_single(&named, repository, root + strlen(root) + 1);
	uint64_t hash = hash_resolution(status, named);

	git_object_free(named);
	return hash;
}

int git_resolve(struct pool *pool, const char *root, git_repository *repository,
		const char *revision, git_object **out)
{
	struct buffer subject = {.pool = pool};

	buffer_add(&subject, root, strlen(root) + 1);
	buffer_add_text(&subject, revision);
	*out = NULL;
	int status = git_revparse_single(out, repository, revision);

	pool_defer(pool, free_object, *out);
	input_note((struct input){probe_revision, subject.items, subject.count},
		   hash_resolution(status, *out));
	return status;
}

/* git fetches what a partial clone lacks when it needs it, but the daemon stays off the network. */
static struct error *not_fetched(const struct git_snapshot *snapshot, const char *what)
{
	return error_new(
		ERROR_NOT_FOUND,
		"the clone in %s lacks %s, as one made with --filter does; `git diff --stat "
		"%s --` there fetches it",
		snapshot->root, what, shell_word(snapshot->pool, snapshot->revision));
}

static struct error *unreadable_tree(const struct git_snapshot *snapshot, int status)
{
	const char *what = pool_printf(snapshot->pool, "the files of %s", snapshot->revision);

	inputs_distrust();
	return status == GIT_ENOTFOUND
		       ? not_fetched(snapshot, what)
		       : git_failure(ERROR_CORRUPT,
				     pool_printf(snapshot->pool, "cannot read %s in %s", what,
						 snapshot->root));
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
	int status = git_tree_lookup(&tree, snapshot->repository, id);

	if (status != 0)
		return unreadable_tree(snapshot, status);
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
	source_cache_put(&key, source_cache_share(snapshot->pool, TAKE(contents), list));
	snapshot->list = list;
	return NULL;
}

static bool has_revision(const struct git_snapshot *snapshot, const char *name)
{
	git_object *named;

	return git_resolve(snapshot->pool, snapshot->root, snapshot->repository, name, &named) == 0;
}

/* CI clones one commit of one branch, and makes no local branch of any other. */
static struct error *unknown_revision(const struct git_snapshot *snapshot)
{
	const char *remote = pool_printf(snapshot->pool, "origin/%s", snapshot->revision);
	const char *mend = "";

	if (has_revision(snapshot, remote))
		mend = pool_printf(snapshot->pool, "; it has '%s'", remote);
	else if (git_repository_is_shallow(snapshot->repository) == 1)
		mend = ", which is a shallow clone. `git fetch --unshallow` gets older commits, "
		       "and "
		       "`git fetch origin BRANCH:BRANCH` another branch";
	return error_new(ERROR_NOT_FOUND,
			 "'%s' is neither a folder nor a revision of the repository in %s%s",
			 snapshot->revision, snapshot->root, mend);
}

static struct error *resolve_revision(struct git_snapshot *snapshot)
{
	git_object *named = NULL;
	int status = git_resolve(snapshot->pool, snapshot->root, snapshot->repository,
				 snapshot->revision, &named);

	if (status == GIT_EAMBIGUOUS)
		return error_new(ERROR_NOT_FOUND,
				 "several objects in %s begin with '%s'; give more digits",
				 snapshot->root, snapshot->revision);
	if (status != 0)
		return unknown_revision(snapshot);
	status = git_object_peel(&snapshot->tree, named, GIT_OBJECT_TREE);
	if (status != 0)
		return git_object_type(named) == GIT_OBJECT_BLOB
			       ? unknown_revision(snapshot)
			       : unreadable_tree(snapshot, GIT_ENOTFOUND);
	pool_defer(snapshot->pool, free_object, snapshot->tree);
	return NULL;
}

struct error *git_snapshot_open(struct pool *pool, const char *root, const char *revision,
				struct git_snapshot **out)
{
	struct git_snapshot *snapshot = pool_new(pool, struct git_snapshot);

	*snapshot = (struct git_snapshot){.pool = pool, .root = root, .revision = revision};
	TRY(git_open(pool, root, &snapshot->repository));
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

struct error *git_read_blob(struct pool *pool, git_repository *repository, const git_oid *id,
			    const char *name, const struct cache_key *key,
			    const struct source_text **out)
{
	SCRATCH_POOL(scratch, pool);
	git_blob *blob;

	job_poll();
	TRY(text_check_size(name, blob_size(repository, id)));
	int status = git_blob_lookup(&blob, repository, id);

	if (status != 0)
		return git_failure(status == GIT_ENOTFOUND ? ERROR_NOT_FOUND : ERROR_CORRUPT,
				   pool_printf(scratch, "cannot read %s", name));
	pool_defer(scratch, free_object, blob);

	struct source_line bytes = {git_blob_rawcontent(blob), (size_t)git_blob_rawsize(blob)};

	return text_from_bytes(pool, name, bytes, key, out);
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
	const char *name = pool_printf(pool, "%s:%s", snapshot->revision, file->path);
	struct error *error =
		git_read_blob(pool, snapshot->repository, file->blob, name, &key, out);

	if (!error || error->kind != ERROR_NOT_FOUND)
		return error;
	error_free(error);
	return not_fetched(snapshot, name);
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
	bool has_index = input_stat(index, &status) && S_ISREG(status.st_mode);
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
	source_cache_put(&key, source_cache_share(snapshot->pool, contents, changes));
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
