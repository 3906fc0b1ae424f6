#include "source/source.h"

#include <errno.h>

#include "base/inputs.h"
#include "base/path.h"
#include "source/kept.h"
#include "source/origin.h"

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

/* What the build generated is only in its own tree. */
static void add_rules_of_tree(struct source_origin *origin, const struct build_tree *tree)
{
	char *rest = pool_strdup(origin->pool, tree->generated);

	origin->build_root = pool_strdup(origin->pool, tree->root);
	vec_push(origin->pool, &origin->rules,
		 (struct prefix_rule){origin->build_root,
				      pool_strdup(origin->pool, tree->user_root)});
	for (const char *name; (name = strsep(&rest, "\n")) && *name;) {
		const char *path = path_join(origin->pool, tree->root, name);

		vec_push(origin->pool, &origin->rules, (struct prefix_rule){path, path});
	}
}

static struct error *set_place(struct source_origin *origin)
{
	if (!*origin->place)
		return error_new(
			ERROR_INVALID_PARAMS,
			"the place of the sources is empty; name a folder or a git revision");
	if (*origin->place != '/') {
		origin->revision = revision_create(origin->pool, origin->place, origin->cwd);
		return NULL;
	}
	mode_t type = input_file_type(origin->place);

	if (!type)
		return error_errno(errno, "cannot open the source folder %s", origin->place);
	if (!S_ISDIR(type))
		return error_new(ERROR_INVALID_PARAMS,
				 "%s is not a folder; name the folder that holds the sources",
				 origin->place);
	origin->folder = (struct folder){.pool = origin->pool, .path = origin->place};
	return NULL;
}

static struct source_origin *create_empty(struct pool *pool)
{
	struct pool *own = pool_create(pool);
	struct source_origin *origin = pool_new(own, struct source_origin);

	origin->pool = origin->path_ids.pool = origin->local_ids.pool = origin->head_ids.pool = own;
	origin->folders = interner_in(own);
	return origin;
}

struct error *source_origin_create(struct pool *pool, const struct source_options *options,
				   struct source_origin **out)
{
	struct source_origin *origin = create_empty(pool);
	struct pool *own = origin->pool;

	origin->place = pool_strdup(own, options->place);
	origin->cwd = pool_strdup(own, options->cwd);
	if (options->built_in.root)
		add_rules_of_tree(origin, &options->built_in);
	for (size_t i = 0; i < options->source_map_count; i++)
		TRY(add_rule(origin, options->source_map[i]));
	if (origin->place)
		TRY(set_place(origin));
	*out = origin;
	return NULL;
}

struct source_origin *source_origin_fork(struct pool *pool, const struct source_origin *frozen)
{
	struct source_origin *origin = create_empty(pool);

	origin->parent = frozen;
	origin->place = frozen->place;
	origin->cwd = frozen->cwd;
	origin->build_root = frozen->build_root;
	origin->rules = frozen->rules;
	origin->folder = (struct folder){origin->pool, frozen->folder.path, frozen->folder.list};
	origin->revision = revision_fork(origin->pool, frozen->revision);
	origin->distrusts_times = frozen->distrusts_times;
	vec_each (searched, &frozen->searched)
		vec_push(origin->pool, &origin->searched,
			 (struct searched_repository){
				 searched->root, searched->finding,
				 revision_fork(origin->pool, searched->revision)});
	return origin;
}

struct error *source_origin_check(struct source_origin *origin)
{
	return origin->revision ? revision_check(origin->revision) : NULL;
}

/* NULL if the file's repository was not searched. */
static const struct searched_repository *searched_for(struct source_origin *origin,
						      const char *path)
{
	const char *root = origin->searched.count ? origin_work_tree(origin, path, NULL) : NULL;

	vec_each (searched, &origin->searched)
		if (same_text(searched->root, root))
			return searched;
	return NULL;
}

const char *source_renamed_to(struct source_origin *origin, const char *path)
{
	const struct searched_repository *searched = searched_for(origin, path);
	struct revision *revision = searched ? searched->revision : origin->revision;

	return revision ? revision_renamed_to(revision, path) : NULL;
}

/* Takes the error. */
static struct source missing(struct pool *pool, const char *path, struct error *error)
{
	return (struct source){SOURCE_MISSING, NULL, path,
			       .reason = error_take_message(pool, error)};
}

static struct source judge(struct pool *pool, struct text_fit fit, const struct source_text *text,
			   const char *path, const char *name)
{
	struct source source = {fit.level == FIT_NONE ? SOURCE_STALE : SOURCE_TRUSTED, text,
				.path = path};

	if (fit.level < FIT_UNKNOWN)
		source.reason = pool_printf(pool, "%s is not the text that was compiled: %s", name,
					    fit_describe(pool, fit));
	return source;
}

static bool predates(const struct disk_text *found, const struct binary *binary)
{
	return !binary_mtime_ns(binary) || found->identity.mtime_ns <= binary_mtime_ns(binary);
}

/* Columns that are off in a text older than the binary come from a build that preprocessed it. */
static struct local_source judge_local(struct pool *pool, const char *path, struct binary_file use,
				       const struct source_text *text, bool predates_build)
{
	struct text_fit fit = fit_check(use.binary, use.file, text);
	struct source source = judge(pool, fit, text, path, path);

	if (fit.level == FIT_LINES && predates_build)
		source.reason = NULL;
	else if (fit.level == FIT_UNKNOWN && !predates_build)
		source.reason = pool_printf(pool, "%s was modified after %s was built", path,
					    binary_path(use.binary));
	if (source.reason)
		source.state = SOURCE_STALE;
	source.postdates_build = !predates_build && fit.level == FIT_LANDMARKS;
	return (struct local_source){source, fit, predates_build,
				     predates_build && fit.level == FIT_NONE};
}

/* The store can know the compiled text by its hash, when it no longer has the text. */
static bool store_objects(struct pool *pool, struct binary_file use, struct source *source)
{
	const char *objection = source->state == SOURCE_TRUSTED && !use.file->has_md5 &&
						!kept_find(pool, use.binary, use.file, source->path)
					? kept_objection(pool, use.binary, use.file, source->text)
					: NULL;

	if (objection) {
		source->state = SOURCE_STALE;
		source->reason = pool_printf(pool, "%s is not the text that was compiled: %s",
					     source->path, objection);
	}
	return objection;
}

static struct local_source read_disk(struct pool *pool, const char *path, struct binary_file use)
{
	struct disk_text found = {0};
	struct error *error = *path == '/'
				      ? text_from_disk(pool, path, &found)
				      : error_new(ERROR_NOT_FOUND,
						  "cannot find %s, whose path is relative", path);

	if (error)
		return (struct local_source){.source = missing(pool, path, error)};
	struct local_source local =
		judge_local(pool, path, use, found.text, predates(&found, use.binary));

	if (store_objects(pool, use, &local.source))
		local.fit.level = FIT_NONE;
	if (local.fit.level == FIT_CHECKSUM ||
	    (local.predates_build && local.fit.level != FIT_NONE))
		kept_add(use.binary, use.file, path, &found);
	return local;
}

/*
 * An old mtime does not prove that a text was compiled, since `mv` and `cp -p` bring one along.
 * A text that predates the build too replaces it if it fits better, or if it fits as well and is
 * the later version.
 */
static bool replace_if_wrong(struct pool *pool, const char *path, struct binary_file use,
			     struct local_source *kept)
{
	int64_t unproven_mtime_ns = kept_unproven_mtime(use.binary, use.file, path);
	struct disk_text found = {0};

	if (*path == '/' && (unproven_mtime_ns || kept->fit.level < FIT_UNKNOWN))
		error_free(text_from_disk(pool, path, &found));
	if (!found.text || source_text_equals(found.text, kept->source.text))
		return false;
	struct local_source disk =
		judge_local(pool, path, use, found.text, predates(&found, use.binary));
	bool fits_better = disk.fit.level > kept->fit.level && disk.fit.level > FIT_UNKNOWN;
	bool is_later_version = disk.predates_build &&
				disk.fit.level >= GREATER(kept->fit.level, FIT_UNKNOWN) &&
				unproven_mtime_ns && found.identity.mtime_ns > unproven_mtime_ns;

	if (!fits_better && !is_later_version)
		return false;
	if (disk.predates_build) {
		kept_replace(use.binary, use.file, path, &found);
		kept_store(pool, use.binary, false);
	}
	disk.belies_times = kept->belies_times;
	*kept = disk;
	return true;
}

/* A text is kept on the strength of its time alone, so it is checked like any other. */
static struct local_source find_local(struct pool *pool, const char *path, struct binary_file use)
{
	const struct source_text *text = kept_find(pool, use.binary, use.file, path);

	if (!text)
		return read_disk(pool, path, use);
	struct local_source kept = judge_local(pool, path, use, text, true);

	if (replace_if_wrong(pool, path, use, &kept))
		return kept;
	struct local_source disk = kept.belies_times ? read_disk(pool, path, use) : kept;

	disk.belies_times = kept.belies_times;
	return disk.source.text ? disk : kept;
}

/* The user's file can be of any version, so the one that was compiled comes first. */
static struct local_source find_local_or_built(struct source_origin *origin, struct binary_file use)
{
	const char *path = source_locate(origin, use.binary, use.file);

	if (origin->build_root && path_below(use.file->path, origin->build_root)) {
		struct local_source built = find_local(origin->pool, use.file->path, use);

		built.source.path = path;
		if (built.source.state == SOURCE_TRUSTED &&
		    (built.predates_build || built.fit.level == FIT_CHECKSUM))
			return built;
	}
	return find_local(origin->pool, path, use);
}

const struct local_source *origin_local(struct source_origin *origin, struct binary *binary,
					const struct source_file *file)
{
	uint64_t key = origin_key(binary, file);
	const struct source_origin *known = origin;

	while (idmap_get(&known->local_ids, key) == NO_ID && known->parent)
		known = known->parent;
	uint32_t id = idmap_get(&known->local_ids, key);

	if (id != NO_ID)
		return known->locals.items[id];
	struct local_source local = find_local_or_built(origin, (struct binary_file){binary, file});

	vec_push(origin->pool, &origin->locals, pool_copy(origin->pool, &local, sizeof(local)));
	idmap_put(&origin->local_ids, key, (uint32_t)origin->locals.count - 1);
	return *vec_last(&origin->locals);
}

bool origin_was_modified(struct source_origin *origin, struct binary *binary,
			 const struct source_file *file)
{
	SCRATCH_POOL(scratch, origin->pool);
	const char *path = origin_guess_path(origin, binary, file);
	struct stat status;

	return *path == '/' && input_stat(path, &status) &&
	       !predates(&(struct disk_text){.identity = file_identity_of(&status)}, binary) &&
	       !kept_find(scratch, binary, file, path);
}

bool origin_is_settled(const struct source_origin *origin, const struct local_source *local)
{
	return local->fit.level == FIT_CHECKSUM ||
	       (local->predates_build && local->fit.level >= FIT_UNKNOWN &&
		!origin->distrusts_times);
}

/* The search for one file in a folder or a revision. */
struct place_search {
	struct pool *pool;
	struct binary_file use;
	const char *place;
	const struct repository *repository; /* NULL for a folder */
	struct candidates candidates;
};

static struct source read_candidate(const struct place_search *search,
				    const struct listed *candidate)
{
	struct pool *pool = search->pool;
	const struct repository *repository = search->repository;
	const char *path =
		path_join(pool, repository ? repository->root : search->place, candidate->path);
	const char *name =
		repository ? pool_printf(pool, "%s:%s", search->place, candidate->path) : path;
	const struct source_text *text = NULL;
	struct error *error =
		repository ? git_snapshot_read(pool, repository->snapshot, candidate, &text)
			   : source_text_from_file(pool, path, &text);

	if (!error)
		return judge(pool, fit_check(search->use.binary, search->use.file, text), text,
			     path, name);
	bool is_unfetched = repository && error->kind == ERROR_NOT_FOUND;
	struct source source = missing(pool, path, error);

	source.names_mend = is_unfetched;
	return source;
}

/* Between several, the binary decides if just one text fits it. */
static struct source choose_candidate(const struct place_search *search)
{
	const struct candidates *candidates = &search->candidates;
	const char *path = search->use.file->path;
	struct source chosen = {0};
	bool is_tied = false;

	if (candidates->count == 1)
		return read_candidate(search, &candidates->files[0]);
	for (size_t i = 0; i < LESSER(candidates->count, (size_t)FILE_LIST_MAX_TIES); i++) {
		struct source source = read_candidate(search, &candidates->files[i]);

		if (!source.text || source.reason)
			continue;
		is_tied |= chosen.text && chosen.text->hash != source.text->hash;
		chosen = chosen.text ? chosen : source;
	}
	if (chosen.text && !is_tied)
		return chosen;
	return (struct source){
		.state = SOURCE_MISSING,
		.reason = candidates->count
				  ? pool_printf(search->pool, "%s could be %s or %s in %s", path,
						candidates->files[0].path,
						candidates->files[1].path, search->place)
				  : pool_printf(search->pool, "%s is not in %s", path,
						search->place)};
}

/* Without a revision, it looks in the origin's folder. The result has no path if it is not there.
 */
static struct error *find_in_place(struct source_origin *origin, struct revision *revision,
				   const char *path, struct place_search *search,
				   struct source *out)
{
	struct sought sought = origin_sought(origin, path, search->use.binary, search->use.file);

	if (revision)
		TRY(revision_search(revision, &sought, &search->candidates, &search->repository));
	else
		folder_search(&origin->folder, &sought, &search->candidates);
	*out = choose_candidate(search);
	return NULL;
}

static struct source local_copy(struct pool *pool, const struct local_source *local)
{
	if (local->source.text)
		text_hold(pool, local->source.text);
	return local->source;
}

static struct error *find_in_given_place(struct pool *pool, struct source_origin *origin,
					 struct binary_file use, struct source *out)
{
	const char *path = origin->revision ? source_locate(origin, use.binary, use.file)
					    : source_origin_map_path(origin, use.file->path);
	struct source given;

	TRY(find_in_place(origin, origin->revision, path,
			  &(struct place_search){pool, use, .place = origin->place}, &given));
	if (given.path && (given.state != SOURCE_TRUSTED || !given.reason)) {
		*out = given;
		return NULL;
	}
	const struct local_source *local = origin_local(origin, use.binary, use.file);

	*out = given.path ? given : local_copy(pool, local);
	if (given.path && local->predates_build &&
	    source_text_equals(given.text, local->source.text))
		out->reason = NULL;
	else if (!given.path && out->reason)
		out->reason = pool_printf(pool, "%s, and %s", given.reason, out->reason);
	return NULL;
}

struct error *source_find(struct pool *pool, struct source_origin *origin, struct binary *binary,
			  const struct source_file *file, struct source *out)
{
	struct binary_file use = {binary, file};

	if (origin->place)
		return find_in_given_place(pool, origin, use, out);
	const struct local_source *local = origin_local(origin, binary, file);
	const struct searched_repository *searched = searched_for(origin, local->source.path);
	struct source found = {0};

	*out = local_copy(pool, local);
	if (origin_is_settled(origin, local) || path_is_of_system(local->source.path))
		return NULL;
	/* A file that was built elsewhere and has been deleted since lies in no work tree. */
	if (!searched && !out->text && origin->searched.count)
		searched = origin->searched.items;
	if (!searched)
		return NULL;
	const struct revision_finding *finding = searched->finding;

	if (searched->revision)
		TRY(find_in_place(origin, searched->revision, local->source.path,
				  &(struct place_search){pool, use, .place = finding->taken.id},
				  &found));
	store_objects(pool, use, &found);
	if (found.state == SOURCE_TRUSTED &&
	    (out->state != SOURCE_TRUSTED || (!found.reason && !finding->is_partial)))
		*out = found;
	else
		out->history = finding->failure;
	out->postdates_build &= finding->failure != NULL;
	return NULL;
}

const struct source_text *source_keep(struct pool *pool, struct source_origin *origin,
				      struct binary *binary, const struct source_file *file)
{
	SCRATCH_POOL(scratch, pool);
	const char *path = origin_guess_path(origin, binary, file);
	const struct source_text *kept = *path == '/' ? kept_find(pool, binary, file, path) : NULL;
	struct disk_text found = {0};

	if (kept || *path != '/')
		return kept;
	error_free(text_from_disk(scratch, path, &found));
	if (found.text &&
	    (file->has_md5 ? source_text_has_md5(found.text, file->md5) : predates(&found, binary)))
		kept_add(binary, file, path, &found);
	return kept_find(pool, binary, file, path);
}
