/* From a path as a build names it to the file on this machine. */
#include "base/hash.h"
#include "base/inputs.h"
#include "base/path.h"
#include "source/origin.h"
#include "symbols/jit/jit_sources.h"

struct locator {
	struct source_origin *origin;
	struct binary *binary;
	const struct source_file *file;
	bool checks_texts;
	const char *best;
	enum fit_level best_fit;
};

/* Paths of the debug information have lost their `./`, so `.` stands for any relative path. */
static const char *after_prefix(const char *path, const char *from)
{
	if (*path != '/' && (same_text(from, ".") || same_text(from, "./")))
		return starts_with(path, "./") ? path + 2 : path;
	return path_below(path, starts_with(from, "./") && *path != '.' ? from + 2 : from);
}

const char *source_origin_map_path(struct source_origin *origin, const char *path)
{
	const char *to = NULL, *shortest_rest = NULL;

	vec_each (rule, &origin->rules) {
		const char *rest = after_prefix(path, rule->from);

		if (rest && (!to || rest >= shortest_rest)) {
			to = rule->to;
			shortest_rest = rest;
		}
	}
	if (to)
		return path_join(origin->pool, to, shortest_rest);
	/* Bazel and others mean the compiler's folder by this, and here it would be the daemon's.
	 */
	const char *relative = path_below(path, "/proc/self/cwd");

	return pool_strdup(origin->pool, relative ? relative : path);
}

uint64_t origin_key(const struct binary *binary, const struct source_file *file)
{
	return hash_text(file->path, hash_bytes(file->md5, sizeof(file->md5), (uintptr_t)binary));
}

struct sought origin_sought(struct source_origin *origin, const char *path, struct binary *binary,
			    const struct source_file *file)
{
	const char *folder = file->compilation_folder;

	return sought_create(origin->pool, path,
			     folder ? source_origin_map_path(origin, folder) : NULL,
			     binary_path(binary));
}

static const char *folder_of(struct pool *pool, const char *path)
{
	return path && *path == '/' ? pool_strndup(pool, path, (size_t)(base_name(path) - path))
				    : NULL;
}

const char *origin_work_tree(struct source_origin *origin, const char *path, const char **below)
{
	if (*path != '/')
		return NULL;
	uint32_t id = interner_add(&origin->folders, path, (size_t)(base_name(path) - path));

	if (id == origin->work_trees.count)
		vec_push(origin->pool, &origin->work_trees,
			 git_work_tree_of(origin->pool, interner_get(&origin->folders, id)));
	struct work_tree_place place = origin->work_trees.items[id];

	if (place.root && below)
		*below = path_join(origin->pool, place.path, base_name(path));
	return place.root;
}

/* Another project can have a file of the same name, so a guess must at least resemble the build. */
static void consider(struct locator *locator, const char *folder, const char *rest, bool is_guess)
{
	SCRATCH_POOL(scratch, locator->origin->pool);
	const char *path = path_join(scratch, folder, rest);
	const struct source_text *text = NULL;
	enum fit_level fit = FIT_UNKNOWN;

	if (!input_file_type(path))
		return;
	if (locator->checks_texts) {
		error_free(source_text_from_file(scratch, path, &text));
		fit = text ? fit_check(locator->binary, locator->file, text).level : FIT_NONE;
		if (!text || (fit != FIT_CHECKSUM && (is_guess || fit != FIT_UNKNOWN) &&
			      !fit_is_version(locator->binary, locator->file, text)))
			return;
	}
	if (!locator->best || fit > locator->best_fit) {
		locator->best = path_tidy(pool_strdup(locator->origin->pool, path));
		locator->best_fit = fit;
	}
}

static bool is_located(const struct locator *locator)
{
	return locator->best && locator->best_fit >= FIT_UNKNOWN;
}

static struct revision *head_of(struct source_origin *origin, const char *root)
{
	uint32_t id = idmap_get_or_put(&origin->head_ids, hash_text(root, 0),
				       (uint32_t)origin->heads.count);

	if (id == origin->heads.count)
		vec_push(origin->pool, &origin->heads, revision_create(origin->pool, "HEAD", root));
	return origin->heads.items[id];
}

/* git's list of files stands in for a walk of the work tree, which may hold millions of others. */
static void search_work_tree(struct locator *locator, const char *folder, const char *path)
{
	struct source_origin *origin = locator->origin;
	const char *root =
		folder ? origin_work_tree(origin, pool_printf(origin->pool, "%s/", folder), NULL)
		       : NULL;

	if (!root || is_located(locator))
		return;
	struct sought sought = origin_sought(origin, path, locator->binary, locator->file);
	const char *ending =
		folder_probe(&(struct folder){.pool = origin->pool, .path = root}, &sought);
	const struct repository *repository = NULL;
	struct candidates candidates = {0};

	if (ending)
		consider(locator, root, ending, true);
	if (is_located(locator) || !locator->checks_texts)
		return;
	error_free(revision_search(head_of(origin, root), &sought, &candidates, &repository));
	for (size_t i = 0; i < LESSER(candidates.count, (size_t)FILE_LIST_MAX_TIES); i++)
		consider(locator, repository->root, candidates.files[i].path, true);
}

static const char *locate(struct locator *locator)
{
	struct source_origin *origin = locator->origin;
	const char *path = source_origin_map_path(origin, locator->file->path);
	const char *code = binary_path(locator->binary);
	const char *folders[] = {origin->cwd, folder_of(origin->pool, code)};

	if (origin->build_root && path_below(locator->file->path, origin->build_root))
		return path;
	if (path_is_of_system(path) || (code && path_is_of_system(code) && *path != '/') ||
	    (*path == '/' && input_file_type(path)))
		return path;
	for (size_t i = 0; *path != '/' && i < COUNT_OF(folders) && !is_located(locator); i++)
		if (folders[i])
			consider(locator, folders[i], path, false);
	for (size_t i = 0; i < COUNT_OF(folders); i++)
		search_work_tree(locator, folders[i], path);
	return locator->best ? locator->best : path;
}

const char *origin_guess_path(struct source_origin *origin, struct binary *binary,
			      const struct source_file *file)
{
	/* The JVM gives a path from the root of the packages, which only a search can complete. */
	if (binary_is_jit(binary))
		return source_locate(origin, binary, file);
	return locate(&(struct locator){.origin = origin, .binary = binary, .file = file});
}

const char *source_locate(struct source_origin *origin, struct binary *binary,
			  const struct source_file *file)
{
	uint64_t key = origin_key(binary, file);
	const struct source_origin *known = origin;

	while (idmap_get(&known->path_ids, key) == NO_ID && known->parent)
		known = known->parent;
	uint32_t id = idmap_get(&known->path_ids, key);

	if (id != NO_ID)
		return known->paths.items[id];
	vec_push(origin->pool, &origin->paths,
		 locate(&(struct locator){origin, binary, file, .checks_texts = true}));
	idmap_put(&origin->path_ids, key, (uint32_t)origin->paths.count - 1);
	return *vec_last(&origin->paths);
}
