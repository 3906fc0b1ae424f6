/*
 * A runtime names only the files that it loaded or compiled in one run, so a file that one side
 * does not name is seldom new or gone. Its counterpart is sought among that side's sources.
 */
#include "base/job.h"
#include "base/path.h"
#include "query/match/match.h"
#include "symbols/jit/jit_sources.h"

static bool is_own_script(const struct file_member *member)
{
	return member->file && binary_is_jit(member->binary) &&
	       !path_is_of_system(member->file->path);
}

/* The length of what comes before the last `count` components of a path. */
static size_t length_of_root(const char *path, size_t count)
{
	size_t length = strlen(path);

	while (length && count)
		count -= path[--length] == '/';
	return length;
}

/* Where a file of `model`'s tree on the side `from` is in its tree on the side `to`; or NULL. */
static const char *path_beside(struct pool *pool, const char *path, const struct file_pair *model,
			       uint32_t from, uint32_t to)
{
	const char *here = model->sides[from].file->path, *there = model->sides[to].file->path;
	size_t shared = path_shared_suffix(here, there), root = length_of_root(here, shared);

	if (same_text(here, there))
		return path;
	return shared && strncmp(path, here, root + 1) == 0
		       ? pool_printf(pool, "%.*s%s", (int)length_of_root(there, shared), there,
				     path + root)
		       : NULL;
}

/* The pair whose file on the side `from` shares the longest beginning with the path; or NULL. */
static const struct file_pair *nearest_pair(const struct query *query, const char *path,
					    uint32_t from, uint32_t to)
{
	const struct file_pair *nearest = NULL;
	size_t longest = 0;

	vec_each (pair, &query->pairs.files) {
		size_t length = 0;

		if (!is_own_script(&pair->sides[from]) || !is_own_script(&pair->sides[to]))
			continue;
		while (path[length] && path[length] == pair->sides[from].file->path[length])
			length++;
		if (!nearest || length > longest) {
			nearest = pair;
			longest = length;
		}
	}
	return nearest;
}

static void add_counterpart(struct query *query, const struct file_member *member, uint32_t from,
			    uint32_t to, file_use_vec *uses)
{
	const struct file_pair *model = nearest_pair(query, member->file->path, from, to);
	const char *path =
		model ? path_beside(query->pool, member->file->path, model, from, to) : NULL;

	if (!path)
		return;
	struct source_file *file = pool_new(query->pool, struct source_file);
	struct file_member counterpart = {.file = file, .binary = model->sides[to].binary};

	file->path = path;
	if (match_source_of(query, &counterpart, to)->text)
		vec_push(query->pool, uses, (struct file_use){to, counterpart.binary, file});
}

void match_script_counterparts(struct query *query, uint32_t side)
{
	file_use_vec uses = {0};

	vec_each (pair, &query->pairs.files) {
		job_poll();
		if (is_own_script(&pair->sides[0]) && !pair->sides[side].file)
			add_counterpart(query, &pair->sides[0], 0, side, &uses);
		else if (is_own_script(&pair->sides[side]) && !pair->sides[0].file)
			add_counterpart(query, &pair->sides[side], side, 0, &uses);
	}
	match_files(query, &uses);
}
