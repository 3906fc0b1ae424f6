#include "query/table_lines.h"

#include "base/hash.h"
#include "base/job.h"
#include "query/compare.h"

/* Stacks take time to read, so above this they are read only for the sake of an edited line. */
enum {
	MOST_SAMPLES_FOR_STACKS = 200000
};

bool line_status_is_known(const struct query *query, uint32_t line)
{
	const struct line_pair *pair = &query->pairs.lines.items[line];

	for (uint32_t side = 0; side < query->side_count; side++)
		if (!query->pairs.files.items[pair->file].sides[side].file)
			return false;
	return query->side_count > 1 && pair->mapped;
}

static uint32_t *find_functions_of_lines(const struct query *query)
{
	uint32_t *functions = pool_ids(query->pool, query->pairs.lines.count);

	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		for (const struct run_dso *dso = run->dsos;
		     dso < run->dsos + profile_dso_count(run->profile); dso++) {
			job_poll();
			if (!dso->lines)
				continue;
			vec_each (level, &dso->names->levels)
				if (level->position != NO_ID &&
				    dso->lines[level->position] != NO_ID)
					functions[dso->lines[level->position]] =
						dso->functions[level->entry];
		}
	}
	return functions;
}

uint32_t table_line_function(const struct table_lines *lines, size_t row)
{
	uint32_t line = lines->judged->table->rows.items[row].code->line;

	return line == NO_ID ? NO_ID : lines->function_of_line[line];
}

/* Pair ids hold in one query only. A line whose cost fell is on the first side. */
static uint64_t identity_of_line(const struct table *table, size_t row)
{
	const struct pairs *pairs = &table->query->pairs;
	const struct line_pair *line = &pairs->lines.items[table->rows.items[row].code->line];
	const struct file_member *file = pairs->files.items[line->file].sides;

	return hash_text(file->path, (uintptr_t)file->binary + line->sides[0]);
}

static bool line_fell(const struct judged_table *judged, size_t row, uint32_t side)
{
	if (judged->table->rows.items[row].code->line == NO_ID)
		return false;
	struct estimate own =
		judge_row(&judged->family, side, table_self_weights(judged->table, row));

	return own.significant && own.change < 0;
}

static bool needs_inclusive_costs(const struct judged_table *judged)
{
	const struct table *table = judged->table;
	const struct query *query = table->query;
	size_t samples = 0;

	if (table->children || table->keys & (KEY_COMM | KEY_PID | KEY_TID | KEY_CPU))
		return false;
	for (uint32_t run = 0; run < query->run_count; run++)
		samples += query->runs[run].samples->count;
	for (uint32_t side = 1; side < query->side_count; side++)
		for (size_t row = 0; row < table->rows.count; row++)
			if (line_fell(judged, row, side) &&
			    (samples <= MOST_SAMPLES_FOR_STACKS ||
			     query->pairs.lines.items[table->rows.items[row].code->line].status ==
				     LINE_EDITED))
				return true;
	return false;
}

static struct error *add_inclusive_costs(struct table_lines *lines)
{
	struct query *flat = lines->judged->table->query, *query;
	struct query_request *request = pool_copy(flat->pool, flat->request, sizeof(*request));
	struct warnings *unread = pool_new(flat->pool, struct warnings);

	request->needs |= NEED_STACKS;
	request->stacks_are_optional = true;
	unread->pool = flat->pool;
	TRY(query_open(flat->pool, request, unread, &query));
	lines->inclusive = table_build(query, KEY_SRCLINE, true);
	for (uint32_t row = 0; row < lines->inclusive->rows.count; row++)
		if (lines->inclusive->rows.items[row].code->line != NO_ID)
			idmap_put(&lines->inclusive_rows, identity_of_line(lines->inclusive, row),
				  row);
	return NULL;
}

struct error *table_lines_create(const struct judged_table *judged, const struct table_lines **out)
{
	const struct query *query = judged->table->query;

	*out = NULL;
	if (!(judged->table->keys & KEY_SRCLINE))
		return NULL;
	struct table_lines *lines = pool_new(query->pool, struct table_lines);

	*lines = (struct table_lines){judged, find_functions_of_lines(query),
				      .inclusive_rows.pool = query->pool};
	*out = lines;
	return needs_inclusive_costs(judged) ? add_inclusive_costs(lines) : NULL;
}

double table_line_callees_gain(const struct table_lines *lines, size_t row, uint32_t side)
{
	const struct table *table = lines->judged->table;

	if (!lines->inclusive || !line_fell(lines->judged, row, side))
		return 0;
	uint32_t twin = idmap_get(&lines->inclusive_rows, identity_of_line(table, row));

	if (twin == NO_ID)
		return 0;
	const struct query *query = lines->inclusive->query;
	double own = compare_change(query, side, table_self_weights(lines->inclusive, twin));
	double callees =
		compare_change(query, side, table_ranked_weights(lines->inclusive, twin)) - own;

	return callees_undo_fall(own, callees) ? callees : 0;
}
