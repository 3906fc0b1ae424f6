#include "query/explain/edits.h"

#include "base/job.h"
#include "query/explain/own_code.h"
#include "query/match/match.h"
#include "source/census.h"
#include "source/syntax/conditionals.h"
#include "symbols/dwarf/landmarks.h"

static const struct source_items *items_on(const struct edits *edits, uint32_t file, uint32_t side)
{
	const struct source *source = pairs_source(edits->query, file, side);

	return source->state == SOURCE_TRUSTED
		       ? source_items_of(edits->query->pool, source->text,
					 dialect_of_text(source->path, source->text))
		       : NULL;
}

/* Whether a side's debug information would name the file of `other`, had it been compiled. */
static bool would_name(const struct query *query, uint32_t side, const struct file_member *other)
{
	uint32_t pair = NO_ID;

	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++)
		for (uint32_t id = 0; id < profile_dso_count(run->profile); id++)
			if (run->dsos[id].binding && run->dsos[id].binding->binary == other->binary)
				pair = run->dsos[id].binary;
	/* Of a binary that both sides share, only the files with samples are listed. */
	if (pair == NO_ID || !query->pairs.binaries.items[pair].rebuilt)
		return false;
	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++)
		for (uint32_t id = 0; run->side == side && id < profile_dso_count(run->profile);
		     id++) {
			const struct binding *binding = run->dsos[id].binding;

			if (binding && binding->binary && run->dsos[id].binary == pair)
				return functions_have_lines(binding->binary);
		}
	return false;
}

/* A file that only one side compiled need not be new or gone: the other's revision may have it. */
static void add_uncompiled_text(const struct edits *edits, const char *path, enum line_side side,
				const struct source_items *items[2], struct file_edits *out)
{
	struct pool *pool = edits->query->pool;
	const struct source_text *text =
		edits->range ? revision_range_text(edits->range, side, path) : NULL;
	const struct source_items *own = items[!side];

	if (!text || !own)
		return;
	items[side] = source_items_of(pool, text, dialect_of_text(path, text));
	out->map = side == LINE_OLD ? line_map_between(pool, text, own->text)
				    : line_map_between(pool, own->text, text);
}

static void compare_texts(const struct edits *edits, uint32_t file, struct file_edits *out)
{
	struct query *query = edits->query;
	const struct file_member *members = query->pairs.files.items[file].sides;
	uint32_t sides[] = {0, edits->side};
	enum line_side own = members[0].file ? LINE_OLD : LINE_NEW;
	bool is_on_both = members[0].file && members[edits->side].file;

	out->state = FILE_UNKNOWN;
	if (is_on_both) {
		if (!pairs_lines_are_known(query, file, edits->side))
			return;
		out->map = pairs_line_map(query, file, edits->side);
		out->state = FILE_SAME;
		if (!out->map || line_map_is_identity(out->map))
			return;
	} else if (!edits->has_all_files || !would_name(query, sides[!own], &members[sides[own]])) {
		return;
	}

	const struct source_items *items[] = {items_on(edits, file, 0),
					      items_on(edits, file, edits->side)};

	if (!items[LINE_OLD] && !items[LINE_NEW])
		return;
	if (!is_on_both)
		add_uncompiled_text(edits, pairs_source(query, file, sides[own])->path, !own, items,
				    out);
	out->hunks = source_hunks_between(query->pool, items[LINE_OLD], items[LINE_NEW], out->map);
	out->items = items[LINE_NEW];
	out->state = FILE_EDITED;
}

static struct file_edits *entry_of(struct edits *edits, uint32_t file)
{
	while (edits->files.count <= file)
		vec_push(edits->query->pool, &edits->files,
			 pool_new(edits->query->pool, struct file_edits));

	struct file_edits *entry = edits->files.items[file];

	job_poll();
	if (entry->state == FILE_UNREAD)
		compare_texts(edits, file, entry);
	return entry;
}

const struct file_edits *edits_of_file(struct edits *edits, uint32_t file)
{
	return entry_of(edits, file);
}

const struct source_items *edits_items(struct edits *edits, uint32_t file)
{
	struct file_edits *entry = entry_of(edits, file);

	if (!entry->items && entry->state != FILE_UNKNOWN)
		entry->items = items_on(edits, file, edits->side);
	return entry->items;
}

const bool *edits_skipped_lines(struct pool *pool, struct edits *edits, uint32_t file,
				enum line_side side)
{
	const struct source_items *items = entry_of(edits, file)->hunks.items[side];
	const struct file_member *member =
		&edits->query->pairs.files.items[file].sides[side == LINE_NEW ? edits->side : 0];

	if (!items || !member->file || items->dialect != DIALECT_C)
		return NULL;

	const struct landmarks *marks = functions_landmarks(member->binary, member->file);
	const landmark_vec *lists[] = {&marks->names, &marks->code};
	bool *has_mark = pool_new_array(pool, bool, items->lexemes.line_count + 1);
	const char *suffix = strrchr(member->file->path, '.');

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		vec_each (mark, lists[i])
			has_mark[mark->line <= items->lexemes.line_count ? mark->line : 0] = true;
	/* A header's marks are from only some of the units that include it. */
	return conditionals_skipped_lines(
		pool, items,
		(struct compiled_lines){has_mark, marks->code.count && suffix && suffix[1] == 'c'});
}

struct side_texts {
	const struct query *query;
	uint32_t side;
	/* Of the text that was last asked about. */
	const struct source_text *text;
	const bool *skipped;
};

static const struct source_text *trusted_text(void *context, struct binary_file use)
{
	const struct side_texts *texts = context;
	const struct query *query = texts->query;
	struct source source = {.state = SOURCE_MISSING};

	error_free(source_find(query->pool, query->pairs.origins[texts->side], use.binary, use.file,
			       &source));
	return source.state == SOURCE_TRUSTED ? source.text : NULL;
}

static bool is_skipped(void *context, const struct source_text *text, uint32_t line)
{
	struct side_texts *texts = context;
	struct pool *pool = texts->query->pool;

	if (texts->text != text)
		texts->skipped = conditionals_skipped_lines(
			pool, source_items_of(pool, text, DIALECT_C), (struct compiled_lines){0});
	texts->text = text;
	return texts->skipped[line];
}

static void add_files_of_side(const struct query *query, uint32_t side, file_use_vec *uses)
{
	const struct run *run = query->sides[side].runs;
	struct side_texts texts = {query, .side = side};
	struct file_census census = census_start(query->pool, trusted_text, &texts);

	census.is_skipped = is_skipped;
	for (const struct run_dso *dso = run->dsos;
	     dso < run->dsos + profile_dso_count(run->profile); dso++) {
		struct binary *binary = dso->binding ? dso->binding->binary : NULL;

		if (binary && query->pairs.binaries.items[dso->binary].rebuilt &&
		    !path_is_of_system(binary_path(binary)))
			census_add_binary(&census, binary);
	}
	census_add_included(&census);
	vec_each (use, &census.files)
		vec_push(query->pool, uses, (struct file_use){side, use->binary, use->file});
}

/* The repository is the first that tracks one of the files, or else the current folder's. */
static struct revision_range *open_range(const struct edits *edits)
{
	struct query *query = edits->query;
	const char *before = pairs_revision(query, 0), *after = pairs_revision(query, edits->side);

	for (uint32_t file = 0; before && file < query->pairs.files.count; file++) {
		SCRATCH_POOL(trial, query->pool);
		const char *path = file_is_own(query, file)
					   ? pairs_source(query, file, edits->side)->path
					   : NULL;
		struct revision_range *range =
			path && *path == '/' ? revision_range_open(trial, path, before, after)
					     : NULL;

		job_poll();
		if (range && revision_range_tracks(range, path)) {
			trial = NULL; /* it now lasts as long as the query */
			return range;
		}
	}
	return before && query->request->cwd
		       ? revision_range_open(query->pool, query->request->cwd, before, after)
		       : NULL;
}

void edits_add_all_files(struct edits *edits)
{
	file_use_vec uses = {0};

	for (uint32_t side = 0; side <= edits->side; side += edits->side)
		add_files_of_side(edits->query, side, &uses);
	match_files(edits->query, &uses);
	match_script_counterparts(edits->query, edits->side);
	edits->has_all_files = true;
	edits->range = open_range(edits);
}

text_vec edits_uncompared_files(struct edits *edits)
{
	struct query *query = edits->query;
	SCRATCH_POOL(scratch, query->pool);
	struct interner compared = interner_in(scratch);
	text_vec paths = {0};

	if (!edits->range)
		return paths;
	for (uint32_t file = 0; file < query->pairs.files.count; file++) {
		if (!file_is_own(query, file) || entry_of(edits, file)->state != FILE_EDITED)
			continue;
		for (uint32_t side = 0; side <= edits->side; side += edits->side)
			if (pairs_source(query, file, side)->path)
				interner_add_text(&compared, pairs_source(query, file, side)->path);
	}
	vec_each (path, revision_range_files(edits->range)) {
		size_t known = compared.keys.count;

		if (interner_add_text(&compared, *path) == known)
			vec_push(query->pool, &paths, *path);
	}
	return paths;
}
