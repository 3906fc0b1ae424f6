#include "source/revision_range.h"

#include <git2.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/inputs.h"
#include "base/job.h"
#include "base/path.h"
#include "source/git.h"

struct revision_range {
	struct pool *pool;
	const char *root;
	git_repository *repository;
	git_tree *trees[2]; /* the new one is NULL for the work tree */
	git_index *index;   /* for the work tree */
	bool is_compared;
	git_diff *diff; /* NULL until it is needed, or if it cannot be made */
	changed_file_vec files;
	range_line_vec all_lines;
};

static void free_range(void *argument)
{
	struct revision_range *range = argument;

	git_diff_free(range->diff);
	git_index_free(range->index);
	git_tree_free(range->trees[LINE_OLD]);
	git_tree_free(range->trees[LINE_NEW]);
}

static void free_patch(void *patch)
{
	git_patch_free(patch);
}

static bool find_tree(struct revision_range *range, enum line_side side, const char *revision)
{
	SCRATCH_POOL(scratch, range->pool);
	git_object *named, *tree = NULL;

	if (git_resolve(scratch, range->root, range->repository, revision, &named) == 0 &&
	    git_object_peel(&tree, named, GIT_OBJECT_TREE) == 0)
		range->trees[side] = (git_tree *)tree;
	return range->trees[side] != NULL;
}

struct revision_range *revision_range_open(struct pool *pool, const char *place, const char *before,
					   const char *after)
{
	struct revision_range *range = pool_new(pool, struct revision_range);

	*range = (struct revision_range){pool, .root = git_work_tree_of(pool, place).root};
	if (!range->root)
		return NULL;

	struct pool *handles = pool_create_temporary(pool);
	struct error *error = git_open(handles, range->root, &range->repository);

	error_free(error);
	if (error)
		return NULL;
	pool_defer(handles, free_range, range);
	if (!after)
		input_stat(path_join(pool, git_repository_path(range->repository), "index"),
			   &(struct stat){0});

	bool has_new = after ? find_tree(range, LINE_NEW, after)
			     : git_repository_index(&range->index, range->repository) == 0 &&
				       git_index_read(range->index, false) == 0;

	return has_new && find_tree(range, LINE_OLD, before) ? range : NULL;
}

/* Zero if the side does not track the file. For the work tree it is what the index has. */
static git_oid blob_of(const struct revision_range *range, enum line_side side, const char *path)
{
	const char *below = path_below(path, range->root);
	const git_index_entry *staged;
	git_tree_entry *entry = NULL;
	git_oid blob = {0};

	if (below && !range->trees[side] && (staged = git_index_get_bypath(range->index, below, 0)))
		blob = staged->id;
	if (below && range->trees[side] &&
	    git_tree_entry_bypath(&entry, range->trees[side], below) == 0)
		blob = *git_tree_entry_id(entry);
	git_tree_entry_free(entry);
	return blob;
}

bool revision_range_tracks(const struct revision_range *range, const char *path)
{
	git_oid old = blob_of(range, LINE_OLD, path), new = blob_of(range, LINE_NEW, path);

	return !git_oid_is_zero(&old) || !git_oid_is_zero(&new);
}

const struct source_text *revision_range_text(struct revision_range *range, enum line_side side,
					      const char *path)
{
	git_oid blob = blob_of(range, side, path);
	const struct source_text *text = NULL;

	if (!git_oid_is_zero(&blob))
		error_free(range->trees[side] ? git_read_blob(range->pool, range->repository, &blob,
							      path, NULL, &text)
					      : source_text_from_file(range->pool, path, &text));
	return text;
}

/* Returns a hash of the paths that differ. */
static uint64_t compare(struct revision_range *range)
{
	git_diff_options options = {.version = GIT_DIFF_OPTIONS_VERSION,
				    .ignore_submodules = GIT_SUBMODULE_IGNORE_DIRTY,
				    .context_lines = 1};
	uint64_t hash = 1;

	range->is_compared = true;
	if (range->trees[LINE_NEW]
		    ? git_diff_tree_to_tree(&range->diff, range->repository, range->trees[LINE_OLD],
					    range->trees[LINE_NEW], &options)
		    : git_diff_tree_to_workdir_with_index(&range->diff, range->repository,
							  range->trees[LINE_OLD], &options)) {
		inputs_distrust();
		return 0;
	}
	for (size_t i = 0; i < git_diff_num_deltas(range->diff); i++) {
		const git_diff_file *file = &git_diff_get_delta(range->diff, i)->new_file;

		vec_push(range->pool, &range->files,
			 path_join(range->pool, range->root, file->path));
		hash = hash_text(file->path, hash_bytes(&file->id, sizeof(file->id), hash));
	}
	return hash;
}

/* The subject is the top of a work tree, a zero byte, and the id of a tree. */
static uint64_t probe_work_tree(struct pool *pool, const void *subject)
{
	SCRATCH_POOL(scratch, pool);
	const char *root = subject;
	struct revision_range *range =
		revision_range_open(scratch, root, root + strlen(root) + 1, NULL);

	return range ? compare(range) : 0;
}

static void note_work_tree(const struct revision_range *range, uint64_t hash_of_paths)
{
	struct buffer subject = {.pool = range->pool};
	struct stat status;

	buffer_add(&subject, range->root, strlen(range->root) + 1);
	buffer_add_text(&subject, git_oid_tostr_s(git_tree_id(range->trees[LINE_OLD])));
	input_note((struct input){probe_work_tree, subject.items, subject.count}, hash_of_paths);
	vec_each (path, &range->files)
		input_stat(*path, &status);
}

const changed_file_vec *revision_range_files(struct revision_range *range)
{
	if (range->is_compared)
		return &range->files;
	uint64_t hash_of_paths = compare(range);

	if (!range->trees[LINE_NEW])
		note_work_tree(range, hash_of_paths);
	return &range->files;
}

static void add_lines_of_hunk(struct pool *pool, git_patch *patch, size_t id, const char *path,
			      range_line_vec *lines)
{
	const char *above[2] = {"", ""};
	const git_diff_hunk *hunk;
	const git_diff_line *line;
	size_t count;

	if (git_patch_get_hunk(&hunk, &count, patch, id) != 0)
		return;

	uint32_t number = (uint32_t)GREATER(hunk->new_start, 1);

	for (size_t i = 0; i < count && git_patch_get_line_in_hunk(&line, patch, id, i) == 0; i++) {
		char *text = pool_strndup(pool, line->content, line->content_len);
		enum line_side side = line->origin == GIT_DIFF_LINE_DELETION ? LINE_OLD : LINE_NEW;

		text[strcspn(text, "\r\n")] = '\0';
		if (line->origin == GIT_DIFF_LINE_CONTEXT)
			above[LINE_OLD] = text;
		else if (side == LINE_OLD || line->origin == GIT_DIFF_LINE_ADDITION)
			vec_push(pool, lines,
				 (struct range_line){path, number, side, text, above[side]});
		else
			continue; /* a note that the file has no last line end */
		above[side] = text;
		number += side == LINE_NEW;
	}
}

range_line_vec revision_range_lines(struct revision_range *range, bool (*is_wanted)(const char *))
{
	const changed_file_vec *files = revision_range_files(range);
	range_line_vec lines = {0};

	for (size_t file = 0; file < files->count; file++) {
		SCRATCH_POOL(scratch, range->pool);
		const char *path = files->items[file];
		git_patch *patch = NULL;

		job_poll();
		if ((is_wanted && !is_wanted(path)) ||
		    git_patch_from_diff(&patch, range->diff, file) != 0 || !patch)
			continue;
		pool_defer(scratch, free_patch, patch);
		for (size_t hunk = 0; hunk < git_patch_num_hunks(patch); hunk++)
			add_lines_of_hunk(range->pool, patch, hunk, path, &lines);
	}
	return lines;
}

const range_line_vec *revision_range_all_lines(struct revision_range *range)
{
	if (!range->all_lines.count)
		range->all_lines = revision_range_lines(range, NULL);
	return &range->all_lines;
}
