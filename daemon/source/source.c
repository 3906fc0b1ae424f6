#include "source/source.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include "base/path.h"
#include "source/folder.h"
#include "source/kept.h"
#include "source/revision.h"

struct prefix_rule {
	const char *from, *to;
};

struct source_origin {
	struct pool *pool;
	const char *place, *cwd;
	VEC(struct prefix_rule) rules;
	struct folder folder;	   /* its path is NULL unless the place is one */
	struct revision *revision; /* likewise */
};

static struct error *add_rule(struct source_origin *origin, const char *text)
{
	const char *equals = strchr(text, '=');

	if (!equals || equals == text)
		return error_new(
			ERROR_INVALID_PARAMS,
			"the source map '%s' is not FROM=TO, as in /build/app=/home/me/app", text);
	vec_push(origin->pool, &origin->rules,
		 (struct prefix_rule){pool_strndup(origin->pool, text, (size_t)(equals - text)),
				      pool_strdup(origin->pool, equals + 1)});
	return NULL;
}

static struct error *set_place(struct source_origin *origin)
{
	struct stat status;

	if (!*origin->place)
		return error_new(
			ERROR_INVALID_PARAMS,
			"the place of the sources is empty; name a folder or a git revision");
	if (*origin->place != '/') {
		origin->revision = revision_create(origin->pool, origin->place, origin->cwd);
		return NULL;
	}
	if (stat(origin->place, &status) != 0)
		return error_errno(errno, "cannot open the source folder %s", origin->place);
	if (!S_ISDIR(status.st_mode))
		return error_new(ERROR_INVALID_PARAMS,
				 "%s is not a folder; name the folder that holds the sources",
				 origin->place);
	origin->folder = (struct folder){.pool = origin->pool, .path = origin->place};
	return NULL;
}

struct error *source_origin_create(struct pool *pool, const struct source_options *options,
				   struct source_origin **out)
{
	struct pool *own = pool_create(pool);
	struct source_origin *origin = pool_new(own, struct source_origin);

	origin->pool = own;
	origin->place = pool_strdup(own, options->place);
	origin->cwd = pool_strdup(own, options->cwd);
	for (size_t i = 0; i < options->source_map_count; i++)
		TRY(add_rule(origin, options->source_map[i]));
	if (origin->place)
		TRY(set_place(origin));
	*out = origin;
	return NULL;
}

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
	return to ? path_join(origin->pool, to, shortest_rest) : pool_strdup(origin->pool, path);
}

struct error *source_origin_check(struct source_origin *origin)
{
	return origin->revision ? revision_check(origin->revision) : NULL;
}

const char *source_renamed_to(struct source_origin *origin, const char *path)
{
	return origin->revision ? revision_renamed_to(origin->revision, path) : NULL;
}

/* Takes the error. */
static struct source missing(struct pool *pool, const char *path, struct error *error)
{
	char reason[2 * PATH_MAX];

	snprintf(reason, sizeof(reason), "%s", error->message);
	error_free(error);
	return (struct source){SOURCE_MISSING, NULL, path, pool_strdup(pool, reason)};
}

static struct source judge_by_checksum(struct pool *pool, const struct source_file *file,
				       const struct source_text *text, const char *path,
				       const char *name)
{
	if (!file->has_md5 || source_text_has_md5(text, file->md5))
		return (struct source){SOURCE_TRUSTED, text, path, NULL};
	return (struct source){
		SOURCE_STALE, text, path,
		pool_printf(pool, "%s is not the text that was compiled: its checksum differs",
			    name)};
}

struct source source_find_at(struct pool *pool, const char *path, struct binary *binary,
			     const struct source_file *file)
{
	struct disk_text found = {.text = kept_find(pool, binary, file, path)};

	path = pool_strdup(pool, path);
	if (found.text)
		return (struct source){SOURCE_TRUSTED, found.text, path, NULL};

	struct error *error = text_from_disk(pool, path, &found);
	int64_t built_ns = binary_mtime_ns(binary);

	if (error)
		return missing(pool, path, error);
	if (!file->has_md5 && built_ns && found.identity.mtime_ns > built_ns)
		return (struct source){SOURCE_STALE, found.text, path,
				       pool_printf(pool, "%s was modified after %s was built", path,
						   binary_path(binary))};

	struct source source = judge_by_checksum(pool, file, found.text, path, path);

	if (source.state == SOURCE_TRUSTED)
		kept_add(binary, file, path, &found);
	return source;
}

/* A build with -ffile-prefix-map leaves relative paths: try the cwd, then beside the binary. */
static struct source find_where_built(struct pool *pool, const struct source_origin *origin,
				      const char *path, struct binary *binary,
				      const struct source_file *file)
{
	if (*path == '/')
		return source_find_at(pool, path, binary, file);

	const char *code = binary_path(binary);
	const char *folders[] = {origin->cwd,
				 code ? pool_strndup(pool, code, (size_t)(base_name(code) - code))
				      : NULL};
	struct source best = {SOURCE_MISSING, NULL, pool_strdup(pool, path),
			      pool_printf(pool, "cannot find %s, whose path is relative", path)};

	for (size_t i = 0; i < COUNT_OF(folders) && best.state != SOURCE_TRUSTED; i++) {
		if (!folders[i] || *folders[i] != '/')
			continue;
		struct source source =
			source_find_at(pool, path_join(pool, folders[i], path), binary, file);

		if (source.state > best.state)
			best = source;
	}
	return best;
}

/* `repository` is NULL for a folder. */
static struct source read_candidate(struct pool *pool, const struct source_origin *origin,
				    const struct repository *repository,
				    const struct listed *candidate, const struct source_file *file)
{
	const char *path =
		path_join(pool, repository ? repository->root : origin->place, candidate->path);
	const char *name =
		repository ? pool_printf(pool, "%s:%s", origin->place, candidate->path) : path;
	const struct source_text *text = NULL;
	struct error *error =
		repository ? git_snapshot_read(pool, repository->snapshot, candidate, &text)
			   : source_text_from_file(pool, path, &text);

	return error ? missing(pool, path, error) : judge_by_checksum(pool, file, text, path, name);
}

/* Between several, only a checksum can decide. */
static struct source choose_candidate(struct pool *pool, const struct source_origin *origin,
				      const struct repository *repository,
				      const struct candidates *candidates,
				      const struct source_file *file)
{
	if (candidates->count == 1)
		return read_candidate(pool, origin, repository, &candidates->files[0], file);
	for (size_t i = 0; file->has_md5 && i < LESSER(candidates->count, FILE_LIST_MAX_TIES);
	     i++) {
		struct source source =
			read_candidate(pool, origin, repository, &candidates->files[i], file);

		if (source.state == SOURCE_TRUSTED)
			return source;
	}
	const char *first = candidates->count ? candidates->files[0].path : NULL;
	const char *reason =
		first ? pool_printf(pool, "%s could be %s or %s in %s", file->path, first,
				    candidates->files[1].path, origin->place)
		      : pool_printf(pool, "%s is not in %s", file->path, origin->place);

	return (struct source){.state = SOURCE_MISSING, .reason = reason};
}

static struct error *find_in_place(struct pool *pool, struct source_origin *origin,
				   const char *path, struct binary *binary,
				   const struct source_file *file, struct source *out)
{
	const char *compiled_in = file->compilation_folder;
	struct sought sought =
		sought_create(origin->pool, path,
			      compiled_in ? source_origin_map_path(origin, compiled_in) : NULL,
			      binary_path(binary));
	const struct repository *repository = NULL;
	struct candidates candidates = {0};

	if (origin->revision)
		TRY(revision_search(origin->revision, &sought, &candidates, &repository));
	else
		folder_search(&origin->folder, &sought, &candidates);
	*out = choose_candidate(pool, origin, repository, &candidates, file);
	return NULL;
}

struct error *source_find(struct pool *pool, struct source_origin *origin, struct binary *binary,
			  const struct source_file *file, struct source *out)
{
	const char *path = source_origin_map_path(origin, file->path);
	struct source in_place = {0};

	if (origin->place)
		TRY(find_in_place(pool, origin, path, binary, file, &in_place));
	if (in_place.path) {
		*out = in_place;
		return NULL;
	}
	*out = find_where_built(pool, origin, path, binary, file);
	if (in_place.reason && out->reason)
		out->reason = pool_printf(pool, "%s, and %s", in_place.reason, out->reason);
	return NULL;
}

void source_keep(struct source_origin *origin, struct binary *binary,
		 const struct source_file *file)
{
	SCRATCH_POOL(scratch, origin->pool);

	find_where_built(scratch, origin, source_origin_map_path(origin, file->path), binary, file);
}
