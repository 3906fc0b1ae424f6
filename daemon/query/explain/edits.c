#include "query/explain/edits.h"

#include "base/job.h"
#include "query/explain/own_code.h"
#include "query/match/match.h"
#include "source/census.h"

static const struct source_items *items_on(const struct edits *edits, uint32_t file, uint32_t side)
{
	const struct source *source = pairs_source(edits->query, file, side);

	return source->state == SOURCE_TRUSTED
		       ? source_items_of(edits->query->pool, source->text,
					 dialect_of_text(source->path, source->text))
		       : NULL;
}

static void compare_texts(const struct edits *edits, uint32_t file, struct file_edits *out)
{
	struct query *query = edits->query;
	const struct file_member *members = query->pairs.files.items[file].sides;
	const struct line_map *map = NULL;

	out->state = FILE_UNKNOWN;
	if (members[0].file && members[edits->side].file) {
		if (!pairs_lines_are_known(query, file, edits->side))
			return;
		map = pairs_line_map(query, file, edits->side);
		out->state = FILE_SAME;
		if (!map || line_map_is_identity(map))
			return;
	} else if (!edits->has_all_files) {
		return;
	}
	out->hunks = source_hunks_between(query->pool, items_on(edits, file, 0),
					  items_on(edits, file, edits->side), map);
	if (out->hunks.items[LINE_OLD] || out->hunks.items[LINE_NEW])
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

struct side_texts {
	const struct query *query;
	uint32_t side;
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

static void add_files_of_side(const struct query *query, uint32_t side, file_use_vec *uses)
{
	const struct run *run = query->sides[side].runs;
	struct side_texts texts = {query, side};
	struct file_census census = census_start(query->pool, trusted_text, &texts);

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

void edits_add_all_files(struct edits *edits)
{
	file_use_vec uses = {0};

	for (uint32_t side = 0; side <= edits->side; side += edits->side)
		add_files_of_side(edits->query, side, &uses);
	match_files(edits->query, &uses);
	match_script_counterparts(edits->query, edits->side);
	edits->has_all_files = true;
}
