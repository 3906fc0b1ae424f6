/* The edits between two texts, without those of white space and comments, and each in one item. */
#pragma once

#include "source/diff/line_map.h"
#include "source/syntax/items.h"

/* Arrays of two are by enum line_side. */
struct source_hunk {
	id_vec lines[2];      /* those that were removed or edited, and those added or edited */
	uint32_t first, last; /* on the new side; for a removal, the line that now follows it */
	uint32_t items[2];    /* NO_ID if the side lacks the item, or the lines are in none */
};

struct source_hunks {
	const struct source_items *items[2]; /* NULL for a side that lacks the file */
	VEC(struct source_hunk) list;
	uint32_t *new_items; /* for each old item, what it became, or NO_ID */
};

/* `map` is NULL if a side lacks the file. */
struct source_hunks source_hunks_between(struct pool *pool, const struct source_items *old,
					 const struct source_items *new,
					 const struct line_map *map);

/* The side that still has the hunk's item: the new one, unless the item is gone. */
static inline enum line_side source_hunk_side(const struct source_hunk *hunk)
{
	return hunk->items[LINE_NEW] != NO_ID || hunk->items[LINE_OLD] == NO_ID ? LINE_NEW
										: LINE_OLD;
}

/* NULL if its lines are in none. */
static inline const struct source_item *source_hunk_item(const struct source_hunks *hunks,
							 const struct source_hunk *hunk)
{
	enum line_side side = source_hunk_side(hunk);

	return hunk->items[side] == NO_ID ? NULL
					  : &hunks->items[side]->list.items[hunk->items[side]];
}
