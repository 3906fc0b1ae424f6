/* Suspects each hunk in a function of what its lines, its block and its function cost. */
#include "base/job.h"
#include "query/explain/suspects.h"
#include "source/syntax/blocks.h"

/* The lines of the new text that a hunk may make run more often, or with other values. */
struct hunk_reach {
	uint32_t last;	    /* 0 until it is worked out */
	struct idmap names; /* that the hunk assigns to */
};

struct hunk_marker {
	struct suspects *suspects;
	struct idmap first_of_item, last_of_item; /* differences, by file and item */
	struct hunk_reach *reaches;		  /* by difference */
};

static uint32_t least_indentation(const struct difference *edit)
{
	uint32_t least = UINT32_MAX;

	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		vec_each (line, &edit->hunk.lines[side])
			if (block_has_statement_on(edit->texts[side], *line))
				least = LESSER(least, block_indentation(edit->texts[side], *line));
	return least;
}

/* The rest of the hunk's block. */
static struct hunk_reach reach_of(struct pool *pool, const struct difference *edit)
{
	const struct source_items *new = edit->texts[LINE_NEW];
	uint32_t end = LESSER(difference_item(edit)->last, edit->hunk.last + LONGEST_REACH);
	uint32_t depth = least_indentation(edit);
	struct hunk_reach reach = {edit->hunk.last, {.pool = pool}};

	while (reach.last < end && (!block_has_statement_on(new, reach.last + 1) ||
				    block_indentation(new, reach.last + 1) >= depth))
		reach.last++;
	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		difference_each_line (line, edit, side)
			lexeme_each (lexeme, line)
				if (lexeme_is_name(edit->texts[side]->text, lexeme) &&
				    lexeme_is_assigned(lexeme, line))
					idmap_put(&reach.names, lexeme->hash, 0);
	return reach;
}

static bool is_in_reach(struct hunk_marker *marker, uint32_t id, uint32_t line)
{
	const struct difference *edit = &marker->suspects->differences.list.items[id];
	struct hunk_reach *reach = &marker->reaches[id];

	if (!reach->last)
		*reach = reach_of(marker->suspects->pool, edit);
	if (line >= edit->hunk.first && line <= reach->last)
		return true;
	lexeme_each (lexeme, source_line_lexemes(edit->texts[LINE_NEW], line))
		if (idmap_get(&reach->names, lexeme->hash) != NO_ID)
			return true;
	return false;
}

/* The first of the MOST_HUNKS around a line, among those from `first` to `last`. */
static uint32_t first_around(const struct difference *all, uint32_t first, uint32_t last,
			     uint32_t line)
{
	uint32_t low = first, high = last;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (all[middle].hunk.last < line)
			low = middle + 1;
		else
			high = middle;
	}
	return last - first < MOST_HUNKS ? first : low - LESSER(low - first, MOST_HUNKS / 2);
}

static void mark_site(struct hunk_marker *marker, uint32_t id)
{
	struct suspects *suspects = marker->suspects;
	const struct stack_site *site = &suspects->sites.list.items[id];
	uint32_t first = idmap_get(&marker->first_of_item, pack_ids(site->file, site->item)),
		 last = idmap_get(&marker->last_of_item, pack_ids(site->file, site->item));

	if (site->difference != NO_ID)
		suspects_mark(suspects, id,
			      (struct suspect){EVIDENCE_OWN_LINES, .difference = site->difference},
			      0);
	if (first == NO_ID)
		return;

	uint32_t start = first_around(suspects->differences.list.items, first, last, site->line);

	for (uint32_t edit = start; edit <= last && edit - start < MOST_HUNKS; edit++) {
		/* A site without a line can be anywhere in its function. */
		if (edit == site->difference || !site->line ||
		    is_in_reach(marker, edit, site->line))
			suspects_mark(suspects, id,
				      (struct suspect){EVIDENCE_REACH, .difference = edit}, 0);
		if (last - first < MOST_HUNKS)
			suspects_mark(suspects, id,
				      (struct suspect){EVIDENCE_FUNCTION, .difference = edit}, 0);
	}
}

void suspect_hunks(struct suspects *suspects)
{
	const struct differences *differences = &suspects->differences;
	SCRATCH_POOL(scratch, suspects->pool);
	struct hunk_marker marker = {
		suspects,
		{.pool = scratch},
		{.pool = scratch},
		pool_new_array(scratch, struct hunk_reach, differences->hunk_count)};

	for (uint32_t id = 0; id < differences->hunk_count; id++) {
		const struct difference *edit = &differences->list.items[id];
		uint64_t item = pack_ids(edit->files[LINE_NEW], edit->hunk.items[LINE_NEW]);

		if (edit->kind != CAUSE_EDIT || edit->hunk.items[LINE_NEW] == NO_ID)
			continue;
		idmap_get_or_put(&marker.first_of_item, item, id);
		idmap_put(&marker.last_of_item, item, id);
	}
	for (uint32_t id = 0; id < suspects->sites.list.count; id++) {
		job_poll();
		mark_site(&marker, id);
	}
}
