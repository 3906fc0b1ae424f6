/* Pairs source lines, through the line map of their file. */
#include "base/job.h"
#include "base/path.h"
#include "query/match/match.h"
#include "source/syntax/script_items.h"
#include "symbols/jit/jit_sources.h"

static uint32_t first_side_of(const struct file_pair *pair)
{
	uint32_t side = 0;

	while (!pair->sides[side].file)
		side++;
	return side;
}

uint32_t pairs_last_side_of_file(const struct query *query, uint32_t file)
{
	uint32_t side = query->side_count - 1;

	while (!query->pairs.files.items[file].sides[side].file)
		side--;
	return side;
}

uint32_t pairs_last_side_of_line(const struct query *query, uint32_t line)
{
	uint32_t side = query->side_count - 1;

	while (query->pairs.lines.items[line].sides[side] == NO_ID)
		side--;
	return side;
}

enum reason pairs_line_reason(const struct query *query, uint32_t line)
{
	return query->pairs.lines.items[line].status == LINE_EDITED ? REASON_EDITED_LINE
								    : REASON_LINE;
}

static bool is_one_text(const struct file_member *a, const struct file_member *b)
{
	if (a->file->has_md5 && b->file->has_md5 &&
	    memcmp(a->file->md5, b->file->md5, sizeof(a->file->md5)) == 0)
		return true;
	return match_is_one_build(a->binary, b->binary);
}

static bool maps_lines(const struct query *query)
{
	return !query->request->by_name || query->request->before || query->request->after;
}

const struct line_map *pairs_line_map(struct query *query, uint32_t file, uint32_t side)
{
	const struct file_pair *pair = &query->pairs.files.items[file];
	struct file_member *member = &pair->sides[side];
	uint32_t first = first_side_of(pair);

	if (member->map_is_known || !member->file || !maps_lines(query) ||
	    is_one_text(&pair->sides[first], member))
		return member->map;
	const struct source *old = pairs_source(query, file, first),
			    *new = pairs_source(query, file, side);

	member->map_is_known = true;
	if (old->state == SOURCE_TRUSTED && new->state == SOURCE_TRUSTED)
		member->map = line_map_between(query->pool, old->text, new->text);
	if (member->map && line_map_is_partial(member->map))
		warnings_add(query->warnings, "pairing-limit",
			     "%s has too many changed lines to follow each, so edited lines and "
			     "renamed functions can show as gone and new; compare closer revisions",
			     member->path);
	/* The JVM does not say whether a class is the user's, or a library's without sources. */
	bool may_be_library =
		binary_is_jit(member->binary) && *member->path != '/' && !old->text && !new->text;

	if (!query->request->warns_of_its_sources && !may_be_library &&
	    !path_is_of_system(member->path) && !path_is_of_system(binary_path(member->binary)))
		match_warn_of_sources(query, file, first, side);
	return member->map;
}

void pairs_warn_of_comparison(struct query *query, uint32_t file)
{
	const struct file_pair *pair = &query->pairs.files.items[file];
	uint32_t first = first_side_of(pair);

	for (uint32_t side = first + 1; side < query->side_count; side++)
		if (pair->sides[side].file && !is_one_text(&pair->sides[first], &pair->sides[side]))
			match_warn_of_sources(query, file, first, side);
}

bool pairs_lines_are_known(struct query *query, uint32_t file, uint32_t side)
{
	const struct file_pair *pair = &query->pairs.files.items[file];

	return pairs_line_map(query, file, side) ||
	       (pair->sides[side].file &&
		is_one_text(&pair->sides[first_side_of(pair)], &pair->sides[side]));
}

/* A line is known by its number on the first side; an added one, by its file's text too. */
struct line_key {
	uint32_t file, number;
	uint64_t added_in;
};

static void follow_from_first_side(struct query *query, struct line_pair *line, uint32_t number)
{
	const struct file_pair *file = &query->pairs.files.items[line->file];

	for (uint32_t side = 0; side < query->side_count; side++) {
		const struct line_map *map = pairs_line_map(query, line->file, side);
		struct line_fate fate = map ? line_map_follow(map, LINE_OLD, number)
					    : (struct line_fate){.counterpart = number};

		if (!file->sides[side].file)
			continue;
		line->sides[side] = fate.status == LINE_REMOVED ? NO_ID : fate.counterpart;
		line->mapped &= pairs_lines_are_known(query, line->file, side);
		if (fate.status != LINE_UNCHANGED)
			line->status = fate.status;
	}
}

uint32_t pairs_line(struct query *query, uint32_t file, uint32_t side, uint32_t number)
{
	struct pairs *pairs = &query->pairs;
	const struct line_map *map = pairs_line_map(query, file, side);
	struct line_fate fate = map ? line_map_follow(map, LINE_NEW, number)
				    : (struct line_fate){.counterpart = number};
	bool added = fate.status == LINE_ADDED;
	struct line_key key = {file, added ? number : fate.counterpart,
			       added ? pairs_source(query, file, side)->text->hash | 1 : 0};

	if (pairs->shares_lines) {
		uint32_t known = interner_find(&pairs->line_keys, &key, sizeof(key));

		if (known != NO_ID && pairs->lines.items[known].sides[side] == number)
			return known;
		vec_unshare(query->pool, &pairs->lines);
		pairs->line_keys = interner_fork(query->pool, &pairs->line_keys);
		pairs->shares_lines = false;
	}
	uint32_t id = interner_add(&pairs->line_keys, &key, sizeof(key));

	if (id == pairs->lines.count) {
		struct line_pair line = {file, pool_ids(query->pool, query->side_count),
					 added ? LINE_ADDED : LINE_UNCHANGED, true};

		if (!added)
			follow_from_first_side(query, &line, fate.counterpart);
		vec_push(query->pool, &pairs->lines, line);
	}
	uint32_t **sides = &pairs->lines.items[id].sides;

	if ((*sides)[side] == number)
		return id;
	if (id < pairs->inherited_lines)
		*sides = pool_copy(query->pool, *sides, query->side_count * sizeof(**sides));
	(*sides)[side] = number;
	return id;
}

void match_sampled_files(struct query *query)
{
	SCRATCH_POOL(scratch, query->pool);
	file_use_vec uses = {0};

	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		struct idmap seen = {.pool = scratch};

		for (const struct run_dso *dso = run->dsos;
		     dso < run->dsos + profile_dso_count(run->profile); dso++) {
			if (!dso->names)
				continue;
			vec_each (position, &dso->names->positions)
				if (idmap_get_or_put(&seen, (uintptr_t)position->file,
						     (uint32_t)uses.count) == uses.count)
					vec_push(scratch, &uses,
						 (struct file_use){run->side, dso->binding->binary,
								   position->file});
		}
	}
	match_files(query, &uses);
}

/* For a function of which a runtime gives only the name. 0 if the source does not show it. */
static uint32_t line_of_definition(struct query *query, uint32_t file, uint32_t side,
				   const char *name)
{
	const struct source *source = pairs_source(query, file, side);

	if (source->state != SOURCE_TRUSTED)
		return 0;
	SCRATCH_POOL(scratch, query->pool);

	return script_definition_line(
		source_items_of(scratch, source->text, dialect_of_text(source->path, source->text)),
		name);
}

static void match_positions(struct query *query, uint32_t side, struct run_dso *dso)
{
	const struct source_file *last_file = NULL;
	uint32_t file = NO_ID;

	dso->lines = pool_ids(query->pool, dso->names->positions.count);
	for (size_t i = 0; i < dso->names->positions.count; i++) {
		struct position position = dso->names->positions.items[i];

		job_poll_at(i);
		if (position.file != last_file)
			file = match_file_pair(query, side, position.file);
		last_file = position.file;
		const char *function =
			position.line ? NULL : names_whole_function(dso->names, (uint32_t)i);

		if (function)
			position.line = line_of_definition(query, file, side, function);
		if (position.line || !function)
			dso->lines[i] = pairs_line(query, file, side, position.line);
	}
}

void match_sampled_lines(struct query *query)
{
	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++)
		for (struct run_dso *dso = run->dsos;
		     dso < run->dsos + profile_dso_count(run->profile); dso++)
			if (dso->names)
				match_positions(query, run->side, dso);
}
