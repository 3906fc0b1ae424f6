#include "source/commit_search.h"

#include <git2.h>

#include "base/job.h"
#include "base/path.h"
#include "source/git.h"

enum {
	MOST_COMMITS = 20000,
	MOST_VERSIONS = 400, /* of the file */
	MOST_FILES = 2000,   /* of one commit, in which a moved line is sought */
};

struct history_walk {
	struct pool *pool;
	git_repository *repository;
	VEC(const char *) paths; /* in the repository: all that the line is known to have been in */
	struct source_line line;
	size_t versions;
	struct found_commit mover; /* the first commit that was passed over as only moving it */
};

bool source_lines_are_alike(struct source_line one, struct source_line other)
{
	for (;;) {
		one = source_line_unindented(one);
		other = source_line_unindented(other);
		if (!one.size || !other.size || *one.bytes != *other.bytes)
			return !one.size && !other.size;
		one = (struct source_line){one.bytes + 1, one.size - 1};
		other = (struct source_line){other.bytes + 1, other.size - 1};
	}
}

size_t source_count_line(const struct source_text *text, struct source_line line)
{
	size_t count = 0;

	for (uint32_t number = 1; text && number <= text->line_count; number++)
		count += source_lines_are_alike(source_text_line(text, number), line);
	return count;
}

static void free_tree(void *tree)
{
	git_tree_free(tree);
}

static void free_diff(void *diff)
{
	git_diff_free(diff);
}

static void free_walker(void *walker)
{
	git_revwalk_free(walker);
}

static void free_commit(void *commit)
{
	git_commit_free(commit);
}

static bool resolve(const struct history_walk *walk, const char *root, const char *revision,
		    git_oid *out)
{
	SCRATCH_POOL(scratch, walk->pool);
	git_object *named, *commit = NULL;
	bool found = git_resolve(scratch, root, walk->repository, revision, &named) == 0 &&
		     git_object_peel(&commit, named, GIT_OBJECT_COMMIT) == 0;

	if (found)
		*out = *git_object_id(commit);
	git_object_free(commit);
	return found;
}

/* NULL if it cannot be read. */
static git_tree *tree_of(struct pool *pool, const git_commit *commit)
{
	git_tree *tree;

	if (git_commit_tree(&tree, commit) != 0)
		return NULL;
	pool_defer(pool, free_tree, tree);
	return tree;
}

/* Zero if the tree lacks the file. */
static git_oid version_in(const git_tree *tree, const char *path)
{
	git_tree_entry *entry = NULL;
	git_oid id = {0};

	if (git_tree_entry_bypath(&entry, tree, path) == 0)
		id = *git_tree_entry_id(entry);
	git_tree_entry_free(entry);
	return id;
}

static long count_in(const struct history_walk *walk, const git_oid *version)
{
	SCRATCH_POOL(scratch, walk->pool);
	const struct source_text *text = NULL;

	job_poll();
	if (!git_oid_is_zero(version))
		error_free(
			git_read_blob(scratch, walk->repository, version, "a blob", NULL, &text));
	return (long)source_count_line(text, walk->line);
}

/* How many more such lines the second tree has than the first, in the known files. */
static long growth_between(struct history_walk *walk, git_tree *const trees[2])
{
	long growth = 0;

	vec_each (path, &walk->paths) {
		git_oid old = version_in(trees[0], *path), new = version_in(trees[1], *path);

		if (git_oid_equal(&old, &new))
			continue;
		walk->versions++;
		growth += count_in(walk, &new) - count_in(walk, &old);
	}
	return growth;
}

static bool is_known(const struct history_walk *walk, const char *path)
{
	vec_each (known, &walk->paths)
		if (same_text(*known, path))
			return true;
	return false;
}

/* Learns of the files that gave the line up while the known ones got it, or the other way round. */
static void follow_moves(struct history_walk *walk, git_tree *const trees[2], long sign)
{
	SCRATCH_POOL(scratch, walk->pool);
	git_diff *diff;

	if (git_diff_tree_to_tree(&diff, walk->repository, trees[0], trees[1], NULL) != 0)
		return;
	pool_defer(scratch, free_diff, diff);
	for (size_t i = 0; i < LESSER(git_diff_num_deltas(diff), (size_t)MOST_FILES); i++) {
		const git_diff_delta *delta = git_diff_get_delta(diff, i);
		long growth =
			count_in(walk, &delta->new_file.id) - count_in(walk, &delta->old_file.id);

		if (growth * sign < 0 && !is_known(walk, delta->new_file.path))
			vec_push(walk->pool, &walk->paths,
				 pool_strdup(walk->pool, delta->new_file.path));
	}
}

static struct found_commit found_as(struct pool *pool, git_commit *commit)
{
	return (struct found_commit){pool_strdup(pool, git_oid_tostr_s(git_commit_id(commit))),
				     pool_strdup(pool, git_commit_summary(commit)), false};
}

/* A merge only brings what another commit did, and a first commit has nothing to compare with. */
static bool made_the_edit(struct history_walk *walk, git_commit *commit, bool adds)
{
	SCRATCH_POOL(scratch, walk->pool);
	git_commit *parent = NULL;
	long sign = adds ? 1 : -1;

	if (git_commit_parentcount(commit) != 1 || git_commit_parent(&parent, commit, 0))
		return false;
	pool_defer(scratch, free_commit, parent);

	git_tree *trees[] = {tree_of(scratch, parent), tree_of(scratch, commit)};

	if (!trees[0] || !trees[1] || growth_between(walk, trees) * sign <= 0)
		return false;
	follow_moves(walk, trees, sign);
	if (growth_between(walk, trees) * sign > 0)
		return true;
	if (!walk->mover.hash)
		walk->mover = found_as(walk->pool, commit);
	return false;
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
			return found_as(walk->pool, commit);
	}
	/* If no other commit has the line, then to move it was the edit. */
	return walk->mover;
}

struct found_commit commit_search(struct pool *pool, const struct commit_question *question)
{
	const char *name = base_name(question->path);
	struct work_tree_place place =
		git_work_tree_of(pool, pool_strndup(pool, question->path,
						    (size_t)GREATER(name - question->path - 1, 1)));
	struct history_walk walk = {.pool = pool, .line = question->line};
	SCRATCH_POOL(handle, pool);
	struct error *error = place.root ? git_open(handle, place.root, &walk.repository) : NULL;
	git_oid before, after;

	error_free(error);
	if (error || !place.root || !resolve(&walk, place.root, question->before, &before) ||
	    !resolve(&walk, place.root, question->after, &after))
		return (struct found_commit){0};
	vec_push(pool, &walk.paths, *place.path ? path_join(pool, place.path, name) : name);

	const char *old_path =
		question->old_path ? path_below(question->old_path, place.root) : NULL;

	if (old_path && !is_known(&walk, old_path))
		vec_push(pool, &walk.paths, old_path);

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
