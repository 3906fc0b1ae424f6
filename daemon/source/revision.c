#include "source/revision.h"

#include "base/interner.h"
#include "base/path.h"

/* A folder on this machine, as a place in a work tree. */
struct work_tree_folder {
	const struct repository *repository; /* NULL if it is in none */
	const char *path;		     /* relative to the root */
};

struct revision {
	struct pool *pool;
	const char *name, *cwd;
	struct interner folders;
	VEC(struct work_tree_folder) sites; /* by folder */
	VEC(struct repository *) repositories;
	const struct repository *at_cwd;
	bool looked_at_cwd, found;
};

struct revision *revision_create(struct pool *pool, const char *name, const char *cwd)
{
	struct revision *revision = pool_new(pool, struct revision);

	*revision = (struct revision){
		.pool = pool, .name = name, .cwd = cwd, .folders = interner_in(pool)};
	return revision;
}

struct revision *revision_fork(struct pool *pool, const struct revision *frozen)
{
	struct revision *revision =
		frozen ? revision_create(pool, frozen->name, frozen->cwd) : NULL;

	if (revision)
		revision->found = frozen->found;
	return revision;
}

static void free_failure(void *repository)
{
	error_free(((struct repository *)repository)->failure);
}

/* A submodule of the user's repository is read at the commit that the revision records for it. */
static const char *name_within(const struct revision *revision, const char *root)
{
	const struct repository *outer = revision->at_cwd;
	const char *path = outer && outer->snapshot ? path_below(root, outer->root) : NULL;
	const char *commit = path ? git_snapshot_submodule(outer->snapshot, path) : NULL;

	return commit ? commit : revision->name;
}

static const struct repository *repository_at(struct revision *revision, const char *root)
{
	vec_each (known, &revision->repositories)
		if (strcmp((*known)->root, root) == 0)
			return *known;

	struct repository *repository = pool_new(revision->pool, struct repository);

	repository->root = root;
	pool_defer(revision->pool, free_failure, repository);
	repository->failure = git_snapshot_open(pool_create_temporary(revision->pool), root,
						name_within(revision, root), &repository->snapshot);
	revision->found |= !repository->failure;
	vec_push(revision->pool, &revision->repositories, repository);
	return repository;
}

static struct work_tree_folder locate(struct revision *revision, const char *folder)
{
	struct work_tree_place place = git_work_tree_of(revision->pool, folder);

	return (struct work_tree_folder){place.root ? repository_at(revision, place.root) : NULL,
					 place.path};
}

static void look_at_cwd(struct revision *revision)
{
	if (!revision->looked_at_cwd && revision->cwd)
		revision->at_cwd = locate(revision, revision->cwd).repository;
	revision->looked_at_cwd = true;
}

static struct work_tree_folder site_of_file(struct revision *revision, const char *path)
{
	look_at_cwd(revision);
	if (*path != '/')
		return (struct work_tree_folder){0};
	size_t size = (size_t)(base_name(path) - path - 1);
	uint32_t id = interner_add(&revision->folders, path, size);

	if (id == revision->sites.count)
		vec_push(revision->pool, &revision->sites,
			 locate(revision, interner_get(&revision->folders, id)));

	struct work_tree_folder site = revision->sites.items[id];

	if (site.repository)
		site.path = path_join(revision->pool, site.path, base_name(path));
	return site;
}

/* Whether git knows the path: then it has that file or none, and a namesake is another file. */
static bool search_by_history(struct work_tree_folder site, struct candidates *out)
{
	struct git_snapshot *snapshot = site.repository->snapshot;
	const struct listed *file = file_list_find(git_snapshot_files(snapshot), site.path);
	const struct path_change *change =
		file ? NULL : git_snapshot_change(snapshot, NULL, site.path);

	if (change && change->then)
		file = file_list_find(git_snapshot_files(snapshot), change->then);
	if (file)
		out->files[out->count++] = *file;
	return file || change;
}

struct error *revision_search(struct revision *revision, const struct sought *sought,
			      struct candidates *out, const struct repository **where)
{
	struct work_tree_folder site = site_of_file(revision, sought->path);
	bool held = site.repository && site.repository->snapshot;
	const struct repository *repository = held ? site.repository : revision->at_cwd;

	out->count = 0;
	if (!repository || !repository->snapshot) {
		const struct repository *failed = site.repository ? site.repository : repository;
		bool foreign = sought->of_system || sought->in_system_binary;

		return failed && !foreign && !revision->found ? error_copy(failed->failure) : NULL;
	}
	*where = repository;
	if (!held || !search_by_history(site, out))
		file_list_search(revision->pool, git_snapshot_files(repository->snapshot), sought,
				 out);
	return NULL;
}

struct error *revision_check(struct revision *revision)
{
	look_at_cwd(revision);
	if (revision->found)
		return NULL;
	if (revision->repositories.count)
		return error_copy(revision->repositories.items[0]->failure);
	return error_new(
		ERROR_NOT_FOUND,
		"'%s' is not a folder, and neither the sources nor the current folder are in a "
		"git repository; name a folder, or ask from within the repository",
		revision->name);
}

const char *revision_renamed_to(struct revision *revision, const char *path)
{
	struct work_tree_folder site = site_of_file(revision, path);

	if (!site.repository || !site.repository->snapshot)
		return NULL;
	const struct path_change *change =
		git_snapshot_change(site.repository->snapshot, site.path, NULL);

	return change ? path_join(revision->pool, site.repository->root, change->now) : NULL;
}
