/* Finds each side's texts of the source files, and warns of those that are not what was built. */
#include "base/guard.h"
#include "base/inputs.h"
#include "base/parallel.h"
#include "base/path.h"
#include "perfdata/notes.h"
#include "profile/index.h"
#include "query/match/match.h"
#include "source/fit.h"
#include "source/git.h"

enum {
	/* The check of a text of this size takes about a millisecond. */
	WORTH_A_THREAD = 256 << 10,
	/* A program with more files is no amalgamation, and few of its files will be checked. */
	MOST_FILES_CHECKED_AHEAD = 16,
};

/* A query of one side takes whichever is given. */
static bool is_before(const struct query *query, uint32_t side)
{
	return side == 0 &&
	       (query->request->before || query->side_count > 1 || !query->request->after);
}

static const char *place_of(const struct query *query, uint32_t side)
{
	return query->pairs.places[side];
}

static const char *option_of(const struct query *query, uint32_t side)
{
	return is_before(query, side) ? "--before" : "--after";
}

static bool has_commit(struct pool *pool, const char *root, const char *commit)
{
	SCRATCH_POOL(scratch, pool);
	struct git_snapshot *snapshot = NULL;

	error_free(git_snapshot_open(scratch, root, commit, &snapshot));
	return snapshot;
}

const char *pairs_project_root(const struct query *query, uint32_t side)
{
	const char *root =
		header_note(&query->sides[side].runs[0].profile->header, NOTE_REPOSITORY);
	const char *cwd = query->request->cwd;

	if (!root || input_file_type(root))
		return pool_strdup(query->pool, root);
	/* On another machine, the user asks from within a clone. */
	const char *clone = cwd ? git_work_tree_of(query->pool, cwd).root : NULL;

	return clone ? clone : pool_strdup(query->pool, root);
}

/* A recording that `compare` made says what was built, and where. */
static void read_notes(const struct query *query, uint32_t side, struct source_options *options)
{
	const struct header *header = &query->sides[side].runs[0].profile->header;
	const char *tree = header_note(header, NOTE_TREE),
		   *commit = header_note(header, NOTE_COMMIT);
	const char *root = pairs_project_root(query, side);

	if (!tree || !root || (options->place && *options->place == '/'))
		return;
	options->built_in =
		(struct build_tree){pool_strdup(query->pool, tree), pool_strdup(query->pool, root),
				    header_note(header, NOTE_GENERATED)};
	options->cwd = options->built_in.user_root;
	if (!options->place && commit && has_commit(query->pool, root, commit))
		options->place = pool_strdup(query->pool, commit);
}

struct error *match_open_sources(struct query *query)
{
	const struct query_request *request = query->request;
	struct pairs *pairs = &query->pairs;

	pairs->file_keys = interner_in(query->pool);
	pairs->line_keys = interner_in(query->pool);
	pairs->origins = pool_new_array(query->pool, struct source_origin *, query->side_count);
	pairs->places = pool_new_array(query->pool, const char *, query->side_count);
	pairs->sought_revision = pool_new_array(query->pool, bool, query->side_count);
	for (uint32_t side = 0; side < query->side_count; side++) {
		struct source_options options = {.place = is_before(query, side) ? request->before
										 : request->after,
						 .cwd = request->cwd,
						 .source_map = request->source_map.items,
						 .source_map_count = request->source_map.count};

		read_notes(query, side, &options);
		pairs->places[side] = options.place;
		TRY(source_origin_create(query->pool, &options, &pairs->origins[side]));
	}
	return NULL;
}

/* With a `folder`, only the files below it are added. */
static void add_files(struct pool *pool, const struct run_dso *dso, const char *folder,
		      struct idmap *seen, binary_file_vec *files)
{
	size_t entries = dso->names->entries.count;
	const struct source_file *previous = NULL;

	for (size_t i = 0; i < entries + dso->names->positions.count; i++) {
		const struct function *function =
			i < entries ? dso->names->entries.items[i].function : NULL;
		const struct source_file *file =
			i >= entries ? dso->names->positions.items[i - entries].file
			: function   ? function->file
				     : NULL;
		uint32_t fresh = (uint32_t)seen->count;

		if (!file || file == previous)
			continue;
		previous = file;
		if (idmap_get_or_put(seen, (uintptr_t)file, fresh) == fresh &&
		    !path_is_of_system(file->path) && (!folder || path_below(file->path, folder)))
			vec_push(pool, files, (struct binary_file){dso->binding->binary, file});
	}
}

/*
 * In a run that `compare` made, a binary that both sides share and that lies outside the tree is a
 * tool, such as perfq's own wrapper of the compilers. This returns the tree for such a binary, as
 * only the files from there are the user's; otherwise NULL.
 */
static const char *tree_if_tool(const struct query *query, const struct run *run, uint32_t id)
{
	const char *tree = header_note(&run->profile->header, NOTE_TREE);

	return tree && !query->pairs.binaries.items[run->dsos[id].binary].rebuilt &&
			       !path_below(profile_dso(run->profile, id)->code.path, tree)
		       ? tree
		       : NULL;
}

/* Those of the user's own binaries. */
static binary_file_vec sampled_files(struct pool *pool, const struct query *query, uint32_t side,
				     bool only_rebuilt)
{
	const struct run *first = query->sides[side].runs;
	struct idmap seen = {.pool = pool};
	binary_file_vec files = {0};

	for (const struct run *run = first; run < first + query->sides[side].run_count; run++) {
		for (uint32_t id = 0; id < profile_dso_count(run->profile); id++) {
			const struct run_dso *dso = &run->dsos[id];

			if (dso->names && dso->binding->binary &&
			    !path_is_of_system(profile_dso(run->profile, id)->code.path) &&
			    (!only_rebuilt || query->pairs.binaries.items[dso->binary].rebuilt))
				add_files(pool, dso, tree_if_tool(query, run, id), &seen, &files);
		}
	}
	return files;
}

struct text_check {
	struct binary_file use;
	const struct source_text *text;
};

static void check_text(void *context, size_t i)
{
	const struct text_check *check = (const struct text_check *)context + i;

	fit_check(check->use.binary, check->use.file, check->text);
}

/* The binaries keep what a check finds, so the large texts of all sides are checked at once. */
static void check_large_texts(const struct query *query)
{
	SCRATCH_POOL(scratch, query->pool);
	VEC(struct text_check) checks = {0};

	for (uint32_t side = 0; side < query->side_count; side++) {
		binary_file_vec files = sampled_files(scratch, query, side, true);

		for (size_t i = 0; files.count <= MOST_FILES_CHECKED_AHEAD && i < files.count;
		     i++) {
			struct text_check check = {files.items[i], NULL};

			if (*check.use.file->path == '/' && !check.use.file->has_md5)
				error_free(source_text_from_file(scratch, check.use.file->path,
								 &check.text));
			if (check.text && check.text->size >= WORTH_A_THREAD)
				vec_push(scratch, &checks, check);
		}
	}
	parallel_each(checks.count, check_text, checks.items);
}

/* Once for each side, when its first text is needed. */
static void find_revision(const struct query *query, uint32_t side)
{
	if (query->pairs.sought_revision[side] || place_of(query, side))
		return;
	SCRATCH_POOL(scratch, query->pool);
	uint32_t last = query->side_count - 1;

	if (last && !query->pairs.sought_revision[0] && !query->pairs.sought_revision[last])
		check_large_texts(query);
	binary_file_vec rebuilt = sampled_files(scratch, query, last, true);
	struct source_side given = {.files = sampled_files(scratch, query, side, false),
				    .is_later = side > 0 && side == last && rebuilt.count,
				    .title = !last  ? "the sources"
					     : side ? "the new sources"
						    : "the old sources",
				    .option = option_of(query, side)};

	if (side < last && !place_of(query, last))
		given.files_of_later_build = rebuilt;
	query->pairs.sought_revision[side] = true;
	source_find_revision(query->pairs.origins[side], &given, query->warnings);
}

const struct source *match_source_of(const struct query *query, struct file_member *member,
				     uint32_t side)
{
	static const struct source none = {.state = SOURCE_MISSING};

	if (!member->file)
		return &none;
	if (member->source)
		return member->source;
	if (!path_is_of_system(member->file->path))
		find_revision(query, side);
	struct source *source = pool_new(query->pool, struct source);
	struct error *error = source_find(query->pool, query->pairs.origins[side], member->binary,
					  member->file, source);

	if (error)
		guard_raise(error);
	member->source = source;
	return source;
}

const struct source *pairs_source(struct query *query, uint32_t file, uint32_t side)
{
	return match_source_of(query, &query->pairs.files.items[file].sides[side], side);
}

const char *pairs_revision(const struct query *query, uint32_t side)
{
	find_revision(query, side);
	return source_origin_revision(query->pairs.origins[side]);
}

const char *pairs_shown_path(const struct query *query, struct file_member *member, uint32_t side)
{
	const char *place = place_of(query, side);

	if (place && place[0] == '/' && match_source_of(query, member, side)->text)
		return member->source->path;
	return source_locate(query->pairs.origins[side], member->binary, member->file);
}

static const char *mend_for(const struct query *query, const struct source *source, uint32_t side)
{
	const char *option = option_of(query, side);

	const char *given = is_before(query, side) ? query->request->before : query->request->after;
	const struct header *header = &query->sides[side].runs[0].profile->header;

	if (source->names_mend)
		return "";
	if (given)
		return pool_printf(query->pool,
				   ". If %s is not what was built, change %s, or leave it out to "
				   "have the revision found",
				   given, option);
	/* `compare` has noted what it built, so no option would help. */
	if (header_note(header, NOTE_TREE))
		return "";
	return pool_printf(
		query->pool, "%s%s. Name the folder or git revision that was built with %s",
		source->history ? ". " : "", source->history ? source->history : "", option);
}

static void warn_of(const struct query *query, struct file_member *member, uint32_t side)
{
	const struct source *source = match_source_of(query, member, side);
	size_t known = query->warnings->list.count;

	if (!source->reason)
		return;
	warnings_add(query->warnings, source->text ? "stale-source" : "missing-source", "%s%s%s",
		     source->reason,
		     source->state == SOURCE_TRUSTED || source->names_mend
			     ? ""
			     : ", so line numbers in this file may be wrong",
		     mend_for(query, source, side));
	if (query->warnings->list.count > known)
		member->warning = known + 1;
}

void pairs_warn_of_source(struct query *query, uint32_t file, uint32_t side)
{
	warn_of(query, &query->pairs.files.items[file].sides[side], side);
}

void match_warn_of_sources(struct query *query, uint32_t file, uint32_t first, uint32_t side)
{
	const struct source *old = pairs_source(query, file, first),
			    *new = pairs_source(query, file, side);

	pairs_warn_of_source(query, file, first);
	pairs_warn_of_source(query, file, side);
	if (old->postdates_build && !new->postdates_build &&new->state == SOURCE_TRUSTED &&
	    old->text->hash == new->text->hash)
		warnings_add(query->warnings, "stale-source",
			     "%s was modified between the two builds. Its lines are where the old "
			     "binary has them, but an edit within a line may go unseen. Name the "
			     "folder or git revision that was built with --before",
			     old->path);
}

/* A wrong place misleads the pairing of functions too, so it is told even if no line is shown. */
static void check_place(struct query *query, uint32_t side)
{
	SCRATCH_POOL(scratch, query->pool);
	binary_file_vec files = sampled_files(scratch, query, side, query->side_count > 1);

	vec_each (use, &files) {
		struct file_member member = {.file = use->file, .binary = use->binary};

		if (match_source_of(query, &member, side)->text)
			warn_of(query, &member, side);
	}
}

static bool compares_lines_of_builds(const struct query *query)
{
	bool rebuilt = false;

	vec_each (binary, &query->pairs.binaries)
		rebuilt |= binary->rebuilt;
	return rebuilt && query->request->needs & NEED_LINES && !query->request->by_name;
}

struct error *match_check_sources(struct query *query)
{
	for (uint32_t side = 0; side < query->side_count; side++) {
		/* Equal checksums spare the sampled files a look, but a method may read others. */
		if (compares_lines_of_builds(query))
			find_revision(query, side);
		if (place_of(query, side) && !query->request->warns_of_its_sources)
			check_place(query, side);
		TRY(source_origin_check(query->pairs.origins[side]));
	}
	return NULL;
}
