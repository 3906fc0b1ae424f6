#include "source/commit_search.h"

#include <git2.h>

#include "base/job.h"
#include "base/path.h"
#include "source/git.h"

enum {
	MOST_COMMITS = 20000,
	MOST_VERSIONS = 400, /* of the file */
};

struct history_walk {
	struct pool *pool;
	git_repository *repository;
	const char *path; /* in the repository */
	struct source_line line;
	size_t versions;
};

size_t source_count_line(const struct source_text *text, struct source_line line)
{
	size_t count = 0;

	line = source_line_unindented(line);
	for (uint32_t number = 1; text && number <= text->line_count; number++) {
		struct source_line own =
			source_line_unindented(source_text_trimmed_line(text, number));

		count += own.size == line.size && memcmp(own.bytes, line.bytes, line.size) == 0;
	}
	return count;
}

static void free_walker(void *walker)
{
	git_revwalk_free(walker);
}

static void free_commit(void *commit)
{
	git_commit_free(commit);
}

static bool resolve(git_repository *repository, const char *revision, git_oid *out)
{
	git_object *named = NULL, *commit = NULL;
	bool found = git_revparse_single(&named, repository, revision) == 0 &&
		     git_object_peel(&commit, named, GIT_OBJECT_COMMIT) == 0;

	if (found)
		*out = *git_object_id(commit);
	git_object_free(commit);
	git_object_free(named);
	return found;
}

/* Zero if the commit lacks the file. */
static git_oid version_in(const struct history_walk *walk, const git_commit *commit)
{
	git_tree *tree = NULL;
	git_tree_entry *entry = NULL;
	git_oid id = {0};

	if (commit && git_commit_tree(&tree, commit) == 0 &&
	    git_tree_entry_bypath(&entry, tree, walk->path) == 0)
		id = *git_tree_entry_id(entry);
	git_tree_entry_free(entry);
	git_tree_free(tree);
	return id;
}

static size_t count_in(struct pool *pool, const struct history_walk *walk, const git_oid *version)
{
	const struct source_text *text = NULL;

	if (!git_oid_is_zero(version))
		error_free(git_read_blob(pool, walk->repository, version, walk->path, NULL, &text));
	return source_count_line(text, walk->line);
}

/* A merge only brings what another commit did, and a first commit has nothing to compare with. */
static bool made_the_edit(struct history_walk *walk, const git_commit *commit, bool adds)
{
	SCRATCH_POOL(scratch, walk->pool);
	git_commit *parent = NULL;

	if (git_commit_parentcount(commit) != 1 || git_commit_parent(&parent, commit, 0))
		return false;
	pool_defer(scratch, free_commit, parent);

	git_oid old = version_in(walk, parent), new = version_in(walk, commit);

	if (git_oid_equal(&old, &new))
		return false;
	walk->versions++;
	return COMPARE(count_in(scratch, walk, &new), count_in(scratch, walk, &old)) ==
	       (adds ? 1 : -1);
}

static struct found_commit search_range(struct history_walk *walk, const git_oid *from,
					const git_oid *to, bool adds, unsigned order)
{
	SCRATCH_POOL(scratch, walk->pool);
	git_revwalk *walker;
	git_oid id;

	if (git_revwalk_new(&walker, walk->repository))
		return (struct found_commit){0};
	pool_defer(scratch, free_walker, walker);
	if (git_revwalk_sorting(walker, order) || git_revwalk_push(walker, to) ||
	    git_revwalk_hide(walker, from))
		return (struct found_commit){0};
	for (size_t seen = 0; seen < MOST_COMMITS && walk->versions < MOST_VERSIONS &&
			      git_revwalk_next(&id, walker) == 0;
	     seen++) {
		SCRATCH_POOL(own, scratch);
		git_commit *commit;

		job_poll();
		if (git_commit_lookup(&commit, walk->repository, &id))
			continue;
		pool_defer(own, free_commit, commit);
		if (made_the_edit(walk, commit, adds))
			return (struct found_commit){
				pool_strdup(walk->pool, git_oid_tostr_s(&id)),
				pool_strdup(walk->pool, git_commit_summary(commit)), false};
	}
	return (struct found_commit){0};
}

struct found_commit commit_search(struct pool *pool, const struct commit_question *question)
{
	const char *name = base_name(question->path);
	struct work_tree_place place =
		git_work_tree_of(pool, pool_strndup(pool, question->path,
						    (size_t)GREATER(name - question->path - 1, 1)));
	struct history_walk walk = {.pool = pool, .line = question->line};
	struct error *error = place.root ? git_open(pool, place.root, &walk.repository) : NULL;
	git_oid before, after;

	error_free(error);
	if (error || !place.root || !resolve(walk.repository, question->before, &before) ||
	    !resolve(walk.repository, question->after, &after))
		return (struct found_commit){0};
	walk.path = *place.path ? path_join(pool, place.path, name) : name;

	/* Each search begins at the new side, since the edit that still stands there is wanted. */
	struct found_commit found =
		search_range(&walk, &before, &after, question->was_added, GIT_SORT_TOPOLOGICAL);

	if (found.hash)
		return found;
	found = search_range(&walk, &after, &before, !question->was_added,
			     GIT_SORT_TOPOLOGICAL | GIT_SORT_REVERSE);
	found.is_undone = found.hash != NULL;
	return found;
}
