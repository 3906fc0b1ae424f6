#include "source/diff/line_map.h"

#include "source/cache.h"
#include "source/diff/pairing.h"
#include "source/syntax/words.h"

enum {
	MAX_COMMENT_LINES = 100
};

/* Lines with one fate, up to the next run. The counterpart is that of the first. */
struct fate_run {
	uint32_t first;
	struct line_fate fate;
};

/* In half lines: 2n is line n, and 2n + 1 is the gap after it. Both ends are included. */
struct half_line_span {
	uint32_t first, last;
};

typedef VEC(struct half_line_span) span_vec;

struct side_map {
	VEC(struct fate_run) runs;
	span_vec code_changes;
	bool is_partial;
};

struct line_map {
	const struct side_map *sides[2];
};

static void add_run(struct pool *pool, struct side_map *map, uint32_t line, struct line_fate fate)
{
	struct fate_run last = *vec_last(&map->runs);

	if (last.fate.status == fate.status && last.fate.moved == fate.moved &&
	    last.fate.rewritten == fate.rewritten &&
	    (!fate.counterpart || last.fate.counterpart + (line - last.first) == fate.counterpart))
		return;
	vec_push(pool, &map->runs, (struct fate_run){line, fate});
}

/*
 * The pairs that were made in order are a sequence that rises on both sides. Any other pair that
 * fits into it has not moved after all.
 */
static void clear_false_moves(struct line_pairing *pairing)
{
	const struct stretch *a = &pairing->sides[0];
	uint32_t *ceilings = pool_ids(pairing->pool, (size_t)a->count + 1);

	for (uint32_t i = a->count; i--;) {
		bool in_order = a->partner[i] != NO_ID && !(a->flags[i] & PAIRED_OUT_OF_ORDER);

		ceilings[i] = in_order ? a->partner[i] : ceilings[i + 1];
	}
	for (uint32_t i = 0, floor = 0; i < a->count; i++) {
		uint32_t partner = a->partner[i];

		if (partner == NO_ID || partner < floor || partner > ceilings[i])
			continue;
		pairing_join(pairing, i, partner, a->flags[i] & (uint8_t)~PAIRED_OUT_OF_ORDER);
		floor = partner;
	}
}

static bool is_reindented(struct source_line old, struct source_line new)
{
	old = source_line_unindented(old);
	new = source_line_unindented(new);
	return old.size == new.size &&memcmp(old.bytes, new.bytes, old.size) == 0;
}

/* A line with no counterpart is stored as removed, whichever side it is on. */
static struct line_fate fate_of(const struct stretch *own, const struct stretch *other,
				uint32_t line)
{
	uint32_t partner = own->partner[line];

	if (partner == NO_ID)
		return (struct line_fate){.status = LINE_REMOVED};
	bool edited = own->hashes[line] != other->hashes[partner] &&
		      !is_reindented(stretch_line(own, line), stretch_line(other, partner));

	return (struct line_fate){.status = edited ? LINE_EDITED : LINE_UNCHANGED,
				  .counterpart = other->skipped + partner + 1,
				  .moved = own->flags[line] & PAIRED_OUT_OF_ORDER,
				  .rewritten = edited && own->flags[line] & PAIRED_BY_PLACE};
}

/* Several times as fast as memmem(), on lines in which few bytes are slashes. */
static const char *find_comment_end(struct source_line line)
{
	for (size_t at = 1; at < line.size; at++) {
		const char *slash = memchr(line.bytes + at, '/', line.size - at);

		if (!slash || slash[-1] == '*')
			return slash ? slash - 1 : NULL;
		at = (size_t)(slash - line.bytes);
	}
	return NULL;
}

/* Errs towards code: only a line that is plainly a comment in the style of C is none. */
static bool is_code(const struct stretch *stretch, uint32_t index)
{
	struct source_line line = source_line_unindented(stretch_line(stretch, index));

	if (!line.size || line_starts_with(line, "//"))
		return false;
	/* A line that starts with a star may be a product, unless those above lead to a comment. */
	struct source_line opener = line;

	for (uint32_t above = stretch->skipped + index, left = MAX_COMMENT_LINES;
	     above && left && line_starts_with(opener, "*"); above--, left--) {
		opener = source_line_unindented(source_text_trimmed_line(stretch->text, above));
		if (find_comment_end(opener))
			return true;
	}
	if (!line_starts_with(opener, "/*"))
		return true;
	const char *close = find_comment_end(line);

	return close && close + 2 != line.bytes + line.size;
}

/* `marks` has one for each half line; 0 is the gap before the stretch. */
static void mark_gaps(const struct stretch *own, const struct stretch *other, bool *marks)
{
	size_t after_previous = 0;
	bool between = false;

	for (uint32_t i = 0; i <= other->count; i++) {
		if (stretch_is_free(other, i)) {
			between = between || is_code(other, i);
			continue;
		}
		size_t next = i < other->count ? other->partner[i] : own->count;

		marks[2 * after_previous] |= between;
		marks[2 * next] |= between;
		after_previous = next + 1;
		between = false;
	}
}

static bool is_paired_code(const struct stretch *stretch, uint32_t line)
{
	return stretch->partner[line] != NO_ID && is_code(stretch, line);
}

/* Marks the gap before each line of code that no longer follows the code that it did. */
static void mark_reordering(const struct stretch *own, const struct stretch *other, bool *marks)
{
	uint32_t previous = NO_ID;

	if (!memchr(own->flags, PAIRED_OUT_OF_ORDER, own->count))
		return;
	for (uint32_t i = 0; i < own->count; i++) {
		if (!is_paired_code(own, i))
			continue;
		uint32_t before = previous == NO_ID ? NO_ID : own->partner[i] - 1;

		while (before != NO_ID && !is_paired_code(other, before))
			before--;
		if (previous != NO_ID && before != own->partner[previous])
			marks[2 * (size_t)i] = true;
		previous = i;
	}
}

static void add_change(struct pool *pool, span_vec *spans, uint32_t at)
{
	if (spans->count && vec_last(spans)->last + 1 == at)
		vec_last(spans)->last = at;
	else
		vec_push(pool, spans, (struct half_line_span){at, at});
}

static void map_side(struct pool *pool, const struct line_pairing *pairing, int side,
		     struct side_map *map)
{
	const struct stretch *own = &pairing->sides[side], *other = &pairing->sides[!side];
	uint32_t mark_count = 2 * own->count + 1;
	bool *marks = pool_new_array(pairing->pool, bool, mark_count);

	map->is_partial = pairing->met_a_limit;
	vec_push(pool, &map->runs, (struct fate_run){0});
	for (uint32_t i = 0; i < own->count; i++) {
		struct line_fate fate = fate_of(own, other, i);

		add_run(pool, map, own->skipped + i + 1, fate);
		marks[2 * i + 1] =
			fate.status != LINE_UNCHANGED &&
			(is_code(own, i) || (fate.counterpart && is_code(other, own->partner[i])));
	}
	add_run(pool, map, own->skipped + own->count + 1,
		(struct line_fate){.counterpart = other->skipped + other->count + 1});
	mark_gaps(own, other, marks);
	mark_reordering(own, other, marks);
	for (uint32_t i = 0; i < mark_count; i++)
		if (marks[i])
			add_change(pool, &map->code_changes, 2 * own->skipped + 1 + i);
}

static const struct side_map *map_sides(struct pool *pool, const struct source_text *a,
					const struct source_text *b)
{
	struct cache_key key = {CACHE_LINE_MAP, {a->hash, a->size, b->hash, b->size}};
	const struct side_map *cached = source_cache_find(pool, &key);

	if (cached)
		return cached;
	SCRATCH_POOL(scratch, pool);
	struct line_pairing pairing = {.pool = scratch};
	struct pool *contents = pool_create(scratch);
	struct side_map *sides = pool_new_array(contents, struct side_map, 2);

	pairing_diff(&pairing, a, b);
	pairing_find_moves(&pairing);
	pairing_find_edits(&pairing);
	clear_false_moves(&pairing);
	for (int side = 0; side < 2; side++)
		map_side(contents, &pairing, side, &sides[side]);
	source_cache_put(&key, source_cache_share(pool, contents, sides));
	return sides;
}

const struct line_map *line_map_between(struct pool *pool, const struct source_text *old_text,
					const struct source_text *new_text)
{
	static struct fate_run in_step;
	static const struct side_map same = {.runs = {&in_step, 1, 1}};
	static const struct line_map identity = {{&same, &same}};

	if (old_text->hash == new_text->hash)
		return &identity;

	/* The work is always done in one order of the texts, so a swap is the exact inverse. */
	bool swapped = old_text->hash > new_text->hash;
	const struct side_map *sides =
		swapped ? map_sides(pool, new_text, old_text) : map_sides(pool, old_text, new_text);
	struct line_map map = {{&sides[swapped], &sides[!swapped]}};

	return pool_copy(pool, &map, sizeof(map));
}

bool line_map_is_partial(const struct line_map *map)
{
	return map->sides[0]->is_partial;
}

bool line_map_is_identity(const struct line_map *map)
{
	return map->sides[LINE_OLD]->runs.count == 1;
}

static const struct fate_run *fate_run_at(const struct line_map *map, enum line_side side,
					  uint32_t line)
{
	const struct fate_run *runs = map->sides[side]->runs.items;
	size_t low = 0, high = map->sides[side]->runs.count;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		*(runs[middle].first <= line ? &low : &high) = middle;
	}
	return &runs[low];
}

struct line_fate line_map_follow(const struct line_map *map, enum line_side side, uint32_t line)
{
	const struct fate_run *run = fate_run_at(map, side, line);
	struct line_fate fate = run->fate;

	if (fate.status != LINE_REMOVED)
		fate.counterpart += line - run->first;
	else if (side == LINE_NEW)
		fate.status = LINE_ADDED;
	return fate;
}

/* The lines before the first and after the last count as unchanged, which ends both loops. */
struct changed_run line_map_run_at(const struct line_map *map, enum line_side side, uint32_t line)
{
	for (const struct fate_run *run = fate_run_at(map, side, line);
	     run->fate.status != LINE_UNCHANGED; run--)
		line = run->first - 1;
	uint32_t before = side == LINE_NEW ? line : line_map_follow(map, side, line).counterpart;
	uint32_t after = before + 1;

	for (const struct fate_run *run = fate_run_at(map, LINE_NEW, after);
	     run->fate.status != LINE_UNCHANGED; run++)
		after = run[1].first;
	return (struct changed_run){before, after - before - 1};
}

bool line_map_code_changed_between(const struct line_map *map, enum line_side side, uint32_t a,
				   uint32_t b)
{
	const span_vec *spans = &map->sides[side]->code_changes;
	size_t low = 0, high = spans->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (spans->items[middle].last < 2 * (uint64_t)LESSER(a, b))
			low = middle + 1;
		else
			high = middle;
	}
	return low < spans->count && spans->items[low].first <= 2 * (uint64_t)GREATER(a, b);
}

const char *line_status_name(enum line_status status)
{
	static const char *const names[] = {[LINE_UNCHANGED] = "unchanged",
					    [LINE_EDITED] = "edited",
					    [LINE_ADDED] = "added",
					    [LINE_REMOVED] = "removed"};

	return names[status];
}
