#include "source/syntax/hunks.h"

#include "base/idmap.h"
#include "base/job.h"

enum {
	/* Changed lines with no more than this between them, such as a brace and an else, are one
	 * edit. */
	MOST_LEXEMES_BETWEEN = 3
};

struct changed_line {
	uint32_t place; /* on the new side */
	uint32_t items[2];
	enum line_side side;
	uint32_t line;
};

struct hunk_finder {
	struct pool *pool, *scratch;
	struct source_hunks *hunks;
	const struct line_map *map;
	uint32_t *partners[2]; /* of the items */
	VEC(struct changed_line) changes;
};

static enum line_side other_side(enum line_side side)
{
	return side == LINE_OLD ? LINE_NEW : LINE_OLD;
}

static struct line_fate fate_of(const struct hunk_finder *finder, enum line_side side,
				uint32_t line)
{
	return finder->map
		       ? line_map_follow(finder->map, side, line)
		       : (struct line_fate){.status = side == LINE_OLD ? LINE_REMOVED : LINE_ADDED};
}

static struct lexeme_range line_of(const struct hunk_finder *finder, enum line_side side,
				   uint32_t line)
{
	return lexemes_of_lines(&finder->hunks->items[side]->lexemes, line, line);
}

static bool have_one_name(const struct source_item *a, const struct source_item *b)
{
	return a->name && b->name && a->name->hash == b->name->hash;
}

/* The new item that got most of an old one's text, or any of it if it has the same name. */
static uint32_t heir_of(const struct hunk_finder *finder, uint32_t id, struct idmap *inherited)
{
	const struct source_items *old = finder->hunks->items[LINE_OLD],
				  *new = finder->hunks->items[LINE_NEW];
	const struct source_item *item = &old->list.items[id];
	uint32_t best = NO_ID, most = 0;

	for (uint32_t line = item->first; line <= item->last; line++) {
		uint32_t heir = source_item_at(new, fate_of(finder, LINE_OLD, line).counterpart);
		uint32_t size = (uint32_t)lexeme_range_count(line_of(finder, LINE_OLD, line));

		if (heir == NO_ID || new->list.items[heir].kind != item->kind ||
		    source_item_at(old, line) != id)
			continue;
		if (have_one_name(item, &new->list.items[heir]))
			return heir;
		/* Any two functions have braces in common. */
		size = size > MOST_LEXEMES_BETWEEN ? size : 0;
		size += idmap_get_or_put(inherited, pack_ids(id, heir), 0);
		idmap_put(inherited, pack_ids(id, heir), size);
		if (size > most) {
			most = size;
			best = heir;
		}
	}
	return best;
}

static void pair_items(struct hunk_finder *finder)
{
	const struct source_items *const *items = finder->hunks->items;

	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		finder->partners[side] =
			pool_ids(finder->pool, items[side] ? items[side]->list.count : 0);
	if (!finder->map || !items[LINE_OLD] || !items[LINE_NEW])
		return;

	struct idmap inherited = {.pool = finder->scratch};

	for (uint32_t id = 0; id < items[LINE_OLD]->list.count; id++) {
		const struct source_item *item = &items[LINE_OLD]->list.items[id];
		uint32_t heir = finder->partners[LINE_OLD][id] = heir_of(finder, id, &inherited);

		job_poll_at(id);
		if (heir != NO_ID && (finder->partners[LINE_NEW][heir] == NO_ID ||
				      have_one_name(item, &items[LINE_NEW]->list.items[heir])))
			finder->partners[LINE_NEW][heir] = id;
	}
}

/* In Python, a statement that is indented anew is in another block. */
static bool depths_differ(const struct hunk_finder *finder, enum line_side side, uint32_t line,
			  uint32_t counterpart)
{
	const struct source_items *own = finder->hunks->items[side],
				  *other = finder->hunks->items[other_side(side)];

	return own->depths && other && other->depths &&
	       own->depths[line] != other->depths[counterpart];
}

/* A line that moved with its whole item is the same. One that moved alone may now be in a loop. */
static bool is_changed(const struct hunk_finder *finder, enum line_side side, uint32_t line,
		       struct line_fate fate)
{
	const struct source_items *items = finder->hunks->items[side];
	struct lexeme_range own = line_of(finder, side, line);
	uint32_t item = source_item_at(items, line);

	if (own.first == own.end)
		return false;
	if (!fate.counterpart || depths_differ(finder, side, line, fate.counterpart))
		return true;
	if (fate.status == LINE_EDITED &&
	    lexeme_range_hash(own, 0) !=
		    lexeme_range_hash(line_of(finder, other_side(side), fate.counterpart), 0))
		return true;
	return fate.moved && item != NO_ID && lexeme_range_count(own) > MOST_LEXEMES_BETWEEN &&
	       !fate_of(finder, side, items->list.items[item].first).moved &&
	       items->list.items[item].kind == ITEM_FUNCTION;
}

static void find_changes(struct hunk_finder *finder, enum line_side side)
{
	const struct source_items *items = finder->hunks->items[side];
	uint32_t place = 1;

	for (uint32_t line = 1; items && line <= items->lexemes.line_count; line++) {
		struct line_fate fate = fate_of(finder, side, line);
		struct changed_line change = {side == LINE_NEW ? line : place, .side = side,
					      .line = line};
		uint32_t item = source_item_at(items, line);

		job_poll_at(line);
		if (side == LINE_OLD && fate.counterpart &&
		    (!fate.moved || !is_changed(finder, side, line, fate)))
			place = (change.place = fate.counterpart) + 1;
		if (!is_changed(finder, side, line, fate))
			continue;
		change.items[side] = item;
		change.items[other_side(side)] =
			item == NO_ID ? NO_ID : finder->partners[side][item];
		vec_push(finder->scratch, &finder->changes, change);
	}
}

/* Changes in an item that is gone are kept together by its old number. */
static uint64_t owner_of(const uint32_t items[2])
{
	return pack_ids(items[LINE_NEW], items[LINE_NEW] == NO_ID ? items[LINE_OLD] : 0);
}

static int compare_changes(const void *left, const void *right)
{
	const struct changed_line *a = left, *b = right;

	if (owner_of(a->items) != owner_of(b->items))
		return COMPARE(owner_of(a->items), owner_of(b->items));
	return a->place != b->place
		       ? COMPARE(a->place, b->place)
		       : COMPARE(pack_ids(a->side, a->line), pack_ids(b->side, b->line));
}

static bool continues(const struct hunk_finder *finder, const struct source_hunk *hunk,
		      const struct changed_line *change)
{
	const struct source_items *new = finder->hunks->items[LINE_NEW];
	uint32_t first_between = hunk->last + (hunk->lines[LINE_NEW].count > 0);

	if (owner_of(hunk->items) != owner_of(change->items))
		return false;
	/* A whole item that came or went is one edit. */
	if (!new || (change->items[LINE_OLD] == NO_ID) != (change->items[LINE_NEW] == NO_ID))
		return true;
	return lexeme_range_count(lexemes_of_lines(&new->lexemes, first_between,
						   change->place - 1)) <= MOST_LEXEMES_BETWEEN;
}

static void add_change(struct hunk_finder *finder, const struct changed_line *change)
{
	struct source_hunks *hunks = finder->hunks;

	if (!hunks->list.count || !continues(finder, vec_last(&hunks->list), change))
		vec_push(finder->pool, &hunks->list,
			 (struct source_hunk){
				 .first = change->place,
				 .last = change->place,
				 .items = {change->items[LINE_OLD], change->items[LINE_NEW]}});

	struct source_hunk *hunk = vec_last(&hunks->list);

	if (change->side == LINE_NEW && !hunk->lines[LINE_NEW].count)
		hunk->first = change->line;
	if (change->side == LINE_NEW)
		hunk->last = change->line;
	vec_push(finder->pool, &hunk->lines[change->side], change->line);
}

/* False if only the breaks between its lines changed. */
static bool sides_differ(const struct hunk_finder *finder, const struct source_hunk *hunk)
{
	uint64_t hashes[2] = {0};

	for (enum line_side side = LINE_OLD; side <= LINE_NEW; side++)
		vec_each (line, &hunk->lines[side])
			hashes[side] = lexeme_range_hash(
				line_of(finder, side, *line),
				source_hash_depth(finder->hunks->items[side], *line, hashes[side]));
	return hashes[LINE_OLD] != hashes[LINE_NEW];
}

struct source_hunks source_hunks_between(struct pool *pool, const struct source_items *old,
					 const struct source_items *new, const struct line_map *map)
{
	SCRATCH_POOL(scratch, pool);
	struct source_hunks hunks = {.items = {old, new}};
	struct hunk_finder finder = {pool, scratch, &hunks, .map = map};
	uint32_t kept = 0;

	pair_items(&finder);
	hunks.new_items = finder.partners[LINE_OLD];
	find_changes(&finder, LINE_OLD);
	find_changes(&finder, LINE_NEW);
	vec_sort(&finder.changes, compare_changes);
	vec_each (change, &finder.changes)
		add_change(&finder, change);
	vec_each (hunk, &hunks.list)
		if (sides_differ(&finder, hunk))
			hunks.list.items[kept++] = *hunk;
	hunks.list.count = kept;
	return hunks;
}
