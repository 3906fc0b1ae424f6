#include "source/git_history.h"

#include <git2.h>
#include <limits.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/inputs.h"
#include "base/interner.h"
#include "base/job.h"
#include "base/path.h"
#include "source/folder.h"
#include "source/git.h"
#include "source/text_cache.h"

struct history_commit {
	git_oid tree;
	int64_t time;
	uint32_t first_parent, parent_count; /* in `parents` */
	bool is_readable, is_queued;
};

/* Commits that follow each other share most folders, so each folder keeps its last tree. */
struct last_tree {
	git_oid id;
	git_tree *tree;
};

struct git_history {
	struct pool *pool;
	const char *root;
	git_repository *repository;
	struct interner commit_ids, blob_ids, folders;
	VEC(struct history_commit) commits;
	VEC(git_oid) parents;
	VEC(struct last_tree) trees; /* by folder */
	id_vec waiting;		     /* the oldest first */
	id_vec in_order;
	bool has_started, lacks_objects, is_cut;
};

static void free_trees(void *argument)
{
	struct git_history *history = argument;

	vec_each (last, &history->trees)
		git_tree_free(last->tree);
}

static void free_object(void *object)
{
	git_object_free(object);
}

static void free_reflog(void *reflog)
{
	git_reflog_free(reflog);
}

static void free_reference(void *reference)
{
	git_reference_free(reference);
}

static void free_iterator(void *iterator)
{
	git_reference_iterator_free(iterator);
}

struct error *git_history_open(struct pool *pool, const char *root, struct git_history **out)
{
	struct git_history *history = pool_new(pool, struct git_history);

	*history =
		(struct git_history){pool, root, .commit_ids = interner_in(pool),
				     .blob_ids = interner_in(pool), .folders = interner_in(pool)};
	TRY(git_open(pool, root, &history->repository));
	pool_defer(pool, free_trees, history);
	*out = history;
	return NULL;
}

static uint64_t stamp_of_path(const char *path, uint64_t stamp)
{
	static _Atomic uint64_t unsettled_count;
	struct stat status;

	if (!input_stat(path, &status))
		return stamp;
	struct file_identity identity = file_identity_of(&status);

	if (changed_just_now(&status))
		stamp = hash_words(++unsettled_count, stamp);
	return hash_bytes(&identity, sizeof(identity), stamp);
}

static void close_folder(void *stream)
{
	closedir(stream);
}

/* git writes a reference by renaming a file, which changes the time of its folder. */
static uint64_t stamp_of_references(struct pool *pool, const char *folder, uint64_t stamp)
{
	SCRATCH_POOL(scratch, pool);

	stamp = stamp_of_path(folder, stamp);
	DIR *stream = opendir(folder);

	if (!stream) {
		inputs_distrust();
		return stamp;
	}
	pool_defer(scratch, close_folder, stream);
	for (struct dirent *entry; (entry = readdir(stream));)
		if (entry->d_name[0] != '.' && folder_entry_is_folder(stream, entry))
			stamp = stamp_of_references(
				scratch, path_join(scratch, folder, entry->d_name), stamp);
	return stamp;
}

uint64_t git_history_stamp(struct git_history *history)
{
	static const char *const names[] = {"HEAD",	   "logs/HEAD",	  "FETCH_HEAD",
					    "shallow",	   "packed-refs", "logs/refs/stash",
					    "objects/pack"};
	const char *folders[] = {git_repository_path(history->repository),
				 git_repository_commondir(history->repository)};
	uint64_t stamp = hash_text(history->root, 0);

	for (size_t i = 0; i < 2 * COUNT_OF(names); i++)
		stamp = stamp_of_path(path_join(history->pool, folders[i % 2], names[i / 2]),
				      stamp);
	return stamp_of_references(history->pool, path_join(history->pool, folders[1], "refs"),
				   stamp);
}

static struct history_commit read_commit(struct git_history *history, const git_oid *id)
{
	SCRATCH_POOL(scratch, history->pool);
	git_commit *commit;

	if (git_commit_lookup(&commit, history->repository, id) != 0)
		return (struct history_commit){0};
	pool_defer(scratch, free_object, commit);

	struct history_commit read = {*git_commit_tree_id(commit), git_commit_time(commit),
				      (uint32_t)history->parents.count,
				      git_commit_parentcount(commit), .is_readable = true};

	for (unsigned i = 0; i < read.parent_count; i++)
		vec_push(history->pool, &history->parents, *git_commit_parent_id(commit, i));
	return read;
}

/* NO_ID if it is not there, as beyond the end of a shallow clone. */
static uint32_t commit_with_id(struct git_history *history, git_oid id)
{
	uint32_t commit = interner_add(&history->commit_ids, &id, sizeof(id));

	job_poll();
	if (commit == history->commits.count)
		vec_push(history->pool, &history->commits, read_commit(history, &id));
	return history->commits.items[commit].is_readable ? commit : NO_ID;
}

uint32_t git_history_head(struct git_history *history)
{
	git_oid id;

	return git_reference_name_to_id(&id, history->repository, "HEAD") == 0
		       ? commit_with_id(history, id)
		       : NO_ID;
}

/* NULL if there is none. */
static git_reflog *read_reflog(struct pool *pool, struct git_history *history, const char *name)
{
	git_reflog *reflog;

	/* libgit2 would create a log that is absent. */
	if (git_reference_has_log(history->repository, name) != 1 ||
	    git_reflog_read(&reflog, history->repository, name) != 0)
		return NULL;
	pool_defer(pool, free_reflog, reflog);
	return reflog;
}

id_vec git_history_heads_at(struct git_history *history, int64_t seconds)
{
	SCRATCH_POOL(scratch, history->pool);
	git_reflog *reflog = read_reflog(scratch, history, "HEAD");
	id_vec heads = {0};

	for (size_t i = 0; reflog && i < git_reflog_entrycount(reflog); i++) {
		const git_reflog_entry *entry = git_reflog_entry_byindex(reflog, i);
		int64_t time = git_reflog_entry_committer(entry)->when.time;
		uint32_t commit = time <= seconds
					  ? commit_with_id(history, *git_reflog_entry_id_new(entry))
					  : NO_ID;

		if (commit != NO_ID)
			vec_push(history->pool, &heads, commit);
		if (time < seconds)
			break;
	}
	return heads;
}

int64_t git_history_time(const struct git_history *history, uint32_t commit)
{
	return history->commits.items[commit].time;
}

/* Of commits of one second, the one that was queued first comes first. */
static void enqueue(struct git_history *history, uint32_t commit)
{
	if (commit == NO_ID || history->commits.items[commit].is_queued)
		return;
	history->commits.items[commit].is_queued = true;
	vec_push(history->pool, &history->waiting, commit);

	uint32_t *waiting = history->waiting.items;
	size_t at = history->waiting.count - 1;

	for (;
	     at && git_history_time(history, waiting[at - 1]) >= git_history_time(history, commit);
	     at--)
		waiting[at] = waiting[at - 1];
	waiting[at] = commit;
}

static void enqueue_reflog(struct git_history *history, const char *name)
{
	SCRATCH_POOL(scratch, history->pool);
	git_reflog *reflog = read_reflog(scratch, history, name);

	for (size_t i = 0; reflog && i < git_reflog_entrycount(reflog); i++)
		enqueue(history,
			commit_with_id(history, *git_reflog_entry_id_new(
							git_reflog_entry_byindex(reflog, i))));
}

static void enqueue_references(struct git_history *history)
{
	SCRATCH_POOL(scratch, history->pool);
	git_reference_iterator *iterator;
	git_reference *reference;

	if (git_reference_iterator_new(&iterator, history->repository) != 0)
		return;
	pool_defer(scratch, free_iterator, iterator);
	while (history->waiting.count < GIT_HISTORY_MAX_COMMITS) {
		SCRATCH_POOL(one, scratch);
		git_object *commit;

		if (git_reference_next(&reference, iterator) != 0)
			break;
		pool_defer(one, free_reference, reference);
		if (git_reference_peel(&commit, reference, GIT_OBJECT_COMMIT) != 0)
			continue;
		pool_defer(one, free_object, commit);
		enqueue(history, commit_with_id(history, *git_object_id(commit)));
	}
}

/* libgit2's own walk fails at the end of a shallow clone. */
uint32_t git_history_nth(struct git_history *history, size_t place)
{
	if (!history->has_started) {
		history->has_started = true;
		enqueue(history, git_history_head(history));
		enqueue_reflog(history, "HEAD");
		enqueue_reflog(history, "refs/stash");
		enqueue_references(history);
	}
	while (history->in_order.count <= place && history->waiting.count && !history->is_cut) {
		uint32_t next = history->waiting.items[--history->waiting.count];
		struct history_commit commit = history->commits.items[next];

		for (uint32_t i = 0; i < commit.parent_count; i++)
			enqueue(history,
				commit_with_id(history,
					       history->parents.items[commit.first_parent + i]));
		vec_push(history->pool, &history->in_order, next);
		history->is_cut = history->in_order.count == GIT_HISTORY_MAX_COMMITS &&
				  history->waiting.count;
	}
	return place < history->in_order.count ? history->in_order.items[place] : NO_ID;
}

const char *git_history_id(struct pool *pool, const struct git_history *history, uint32_t commit)
{
	return pool_strdup(pool, git_oid_tostr_s(interner_get(&history->commit_ids, commit)));
}

const char *git_history_subject(struct pool *pool, const struct git_history *history,
				uint32_t commit)
{
	SCRATCH_POOL(scratch, pool);
	git_commit *read;

	if (git_commit_lookup(&read, history->repository,
			      interner_get(&history->commit_ids, commit)))
		return "";
	pool_defer(scratch, free_object, read);
	return pool_strdup(pool, git_commit_summary(read) ? git_commit_summary(read) : "");
}

/* The folder is the first `size` bytes of the path. NULL if the tree cannot be read. */
static const git_tree *tree_of_folder(struct git_history *history, const char *path, size_t size,
				      git_oid id)
{
	vec_reserve(history->pool, &history->trees, 1);
	uint32_t folder = interner_add(&history->folders, path, size);

	if (folder == history->trees.count)
		vec_push(history->pool, &history->trees, (struct last_tree){0});
	struct last_tree *last = &history->trees.items[folder];

	if (git_oid_equal(&last->id, &id))
		return last->tree;
	git_tree_free(TAKE(last->tree));
	last->id = id;
	if (git_tree_lookup(&last->tree, history->repository, &id) != 0) {
		last->tree = NULL;
		history->lacks_objects = true;
	}
	return last->tree;
}

uint32_t git_history_blob(struct git_history *history, uint32_t commit, const char *path)
{
	git_oid id = history->commits.items[commit].tree;
	char name[NAME_MAX + 1];

	job_poll();
	for (size_t at = 0;;) {
		const git_tree *tree = tree_of_folder(history, path, at, id);
		size_t size = strcspn(path + at, "/");

		snprintf(name, sizeof(name), "%.*s", (int)size, path + at);

		const git_tree_entry *entry = tree ? git_tree_entry_byname(tree, name) : NULL;
		bool is_last = !path[at + size];

		if (!entry || git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK ||
		    git_tree_entry_type(entry) != (is_last ? GIT_OBJECT_BLOB : GIT_OBJECT_TREE))
			return NO_ID;
		id = *git_tree_entry_id(entry);
		if (is_last)
			return interner_add(&history->blob_ids, &id, sizeof(id));
		at += size + 1;
	}
}

const struct source_text *git_history_text(struct pool *pool, struct git_history *history,
					   uint32_t blob)
{
	const struct source_text *text = NULL;
	/* Most of these are never read again, and would only push others out of the cache. */
	struct error *error =
		git_read_blob(pool, history->repository, interner_get(&history->blob_ids, blob),
			      "a blob", NULL, &text);

	history->lacks_objects |= error && error->kind == ERROR_NOT_FOUND;
	error_free(error);
	return text;
}

bool git_history_ignores(struct git_history *history, const char *path)
{
	int is_ignored = 0;

	return git_ignore_path_is_ignored(&is_ignored, history->repository, path) == 0 &&
	       is_ignored;
}

const char *git_history_gap(struct pool *pool, struct git_history *history)
{
	if (git_repository_is_shallow(history->repository) == 1)
		return "it is a shallow clone, and `git fetch --unshallow` gets the rest";
	if (history->lacks_objects)
		return "it is a partial clone, and `git fetch --refetch --no-filter` gets the "
		       "files that it lacks";
	return history->is_cut ? pool_printf(pool, "only the newest %d commits were tried",
					     GIT_HISTORY_MAX_COMMITS)
			       : NULL;
}
