/* Pairs each edited line with what it became, from the surest evidence to the least. */
#include "base/idmap.h"
#include "base/job.h"
#include "source/diff/likeness.h"
#include "source/diff/pairing.h"

enum {
	/* The likeness that makes an edit: in the same place, and anywhere in the file. */
	ALIKE_IN_PLACE = 50,
	ALIKE_ANYWHERE = 75,
	/* A line that moved must be this much more like its partner than like any other. */
	CLEAR_LEAD = 5,
	SHORTEST_TO_MOVE = 10,
	MOST_BY_PLACE = 8,
	/* Bounds on the comparisons: in one table, in one search, and for the whole map. */
	TABLE_CELLS = 65536,
	WINDOW = 32,
	SEARCH_CELLS = 250000,
	TOTAL_CELLS = 2000000,
	/* Windows have a bound of their own, which grows with the texts. */
	WINDOW_CELLS_PER_LINE = 2 * WINDOW,
};

struct editor {
	struct line_pairing *pairing;
	struct pool *pool;
	struct idmap shape_ids;
	VEC(struct line_shape) shapes;
	size_t cells_left, window_cells_left;
};

static struct line_shape shape_of(struct editor *editor, int side, uint32_t line)
{
	const struct stretch *stretch = &editor->pairing->sides[side];
	uint32_t fresh = (uint32_t)editor->shapes.count;
	uint32_t id = idmap_get_or_put(&editor->shape_ids, stretch->hashes[line], fresh);

	if (id == fresh)
		vec_push(editor->pool, &editor->shapes,
			 line_shape_of(editor->pool, stretch_line(stretch, line)));
	return editor->shapes.items[id];
}

static uint32_t likeness(struct editor *editor, uint32_t a, uint32_t b, uint32_t least)
{
	struct line_shape x = shape_of(editor, 0, a), y = shape_of(editor, 1, b);

	return line_likeness(&x, &y, least);
}

static bool afford(size_t *left, size_t cells)
{
	job_poll();
	if (cells > *left)
		return false;
	*left -= cells;
	return true;
}

/* Pairs free lines in order, for the most likeness. Returns what follows the last pair. */
static struct hunk align_table(struct editor *editor, struct hunk gap, uint8_t flags)
{
	SCRATCH_POOL(scratch, editor->pool);
	size_t rows = hunk_size(&gap, 0), columns = hunk_size(&gap, 1), width = columns + 1;
	uint32_t *best = pool_new_array(scratch, uint32_t, (rows + 1) * width);
	struct hunk rest = gap;

	for (size_t i = rows; i--;) {
		for (size_t j = columns; j--;) {
			uint32_t *cell = &best[i * width + j];
			uint32_t score = likeness(editor, gap.from[0] + (uint32_t)i,
						  gap.from[1] + (uint32_t)j, ALIKE_IN_PLACE);

			/* Squared, so that a close pair outweighs two loose ones across it. */
			*cell = GREATER(cell[1], cell[width]);
			*cell = GREATER(*cell, score * score + cell[width + 1]);
		}
	}
	for (uint32_t i = 0, j = 0; i < rows && j < columns;) {
		const uint32_t *cell = &best[i * width + j];

		if (*cell == cell[width]) {
			i++;
		} else if (*cell == cell[1]) {
			j++;
		} else {
			rest.from[0] = gap.from[0] + ++i;
			rest.from[1] = gap.from[1] + ++j;
			pairing_join(editor->pairing, rest.from[0] - 1, rest.from[1] - 1, flags);
		}
	}
	return rest;
}

static bool differ_in_indent_only(const struct line_pairing *pairing, uint32_t a, uint32_t b)
{
	struct source_line x = source_line_unindented(stretch_line(&pairing->sides[0], a));
	struct source_line y = source_line_unindented(stretch_line(&pairing->sides[1], b));

	return x.size == y.size && memcmp(x.bytes, y.bytes, x.size) == 0;
}

/* A gap too large for one table is worked through in windows. */
static void align(struct editor *editor, struct hunk gap, uint8_t flags)
{
	while (hunk_size(&gap, 0) && hunk_size(&gap, 1)) {
		size_t cells = (size_t)hunk_size(&gap, 0) * hunk_size(&gap, 1);

		if (cells <= TABLE_CELLS && afford(&editor->cells_left, cells)) {
			align_table(editor, gap, flags);
			return;
		}
		if (differ_in_indent_only(editor->pairing, gap.from[0], gap.from[1])) {
			pairing_join(editor->pairing, gap.from[0]++, gap.from[1]++, flags);
			continue;
		}
		cells = (size_t)LESSER(hunk_size(&gap, 0), WINDOW) *
			LESSER(hunk_size(&gap, 1), WINDOW);
		if (!afford(&editor->window_cells_left, cells) &&
		    !afford(&editor->cells_left, cells)) {
			editor->pairing->met_a_limit = true;
			return;
		}
		struct hunk window = gap;

		for (int side = 0; side < 2; side++)
			window.to[side] = LESSER(gap.to[side], gap.from[side] + WINDOW);

		struct hunk rest = align_table(editor, window, flags);
		int longer = hunk_size(&gap, 1) > hunk_size(&gap, 0);

		if (rest.from[0] == gap.from[0])
			rest.from[longer] = window.to[longer];
		memcpy(gap.from, rest.from, sizeof(gap.from));
	}
}

static uint32_t end_of_free_run(const struct stretch *stretch, uint32_t from, uint32_t most)
{
	uint32_t end = from;

	while (end - from < most && stretch_is_free(stretch, end))
		end++;
	return end;
}

/* A run of free lines on the first side, and where its two neighbours are on the second. */
struct opening {
	uint32_t from, to;
	uint32_t after_previous, next;
	uint8_t previous_flags, next_flags;
};

/* Start with a zeroed opening. */
static bool next_opening(const struct line_pairing *pairing, struct opening *opening)
{
	const struct stretch *a = &pairing->sides[0];
	uint32_t from = opening->to;

	while (from < a->count && !stretch_is_free(a, from))
		from++;
	uint32_t to = end_of_free_run(a, from, NO_ID);

	*opening = (struct opening){
		.from = from,
		.to = to,
		.after_previous = from ? a->partner[from - 1] + 1 : 0,
		.next = to < a->count ? a->partner[to] : pairing->sides[1].count,
		.previous_flags = from ? a->flags[from - 1] & PAIRED_OUT_OF_ORDER : 0,
		.next_flags = to < a->count ? a->flags[to] & PAIRED_OUT_OF_ORDER : 0,
	};
	return from < to;
}

/* Calls `pair` for each two runs of free lines that lie between the same two pairs. */
static void each_enclosed_gap(struct editor *editor,
			      void (*pair)(struct editor *, struct hunk, uint8_t))
{
	const struct stretch *b = &editor->pairing->sides[1];

	for (struct opening at = {0}; next_opening(editor->pairing, &at);)
		if (at.after_previous < at.next &&
		    end_of_free_run(b, at.after_previous, NO_ID) == at.next)
			pair(editor, (struct hunk){{at.from, at.after_previous}, {at.to, at.next}},
			     at.previous_flags | at.next_flags);
}

/* At the edge of a moved block, only one neighbour tells where a line belongs. */
static void align_beside_moves(struct editor *editor)
{
	const struct stretch *b = &editor->pairing->sides[1];

	for (struct opening at = {0}; next_opening(editor->pairing, &at);) {
		uint32_t end = end_of_free_run(b, at.after_previous, WINDOW);

		if (end != at.next && at.previous_flags)
			align(editor,
			      (struct hunk){{at.from, at.after_previous},
					    {LESSER(at.to, at.from + WINDOW), end}},
			      at.previous_flags);
	}
	for (struct opening at = {0}; next_opening(editor->pairing, &at);) {
		uint32_t start = at.next;

		while (at.next - start < WINDOW && stretch_is_free(b, start - 1))
			start--;
		if (start != at.after_previous && at.next_flags)
			align(editor,
			      (struct hunk){{at.to - LESSER(at.to - at.from, WINDOW), start},
					    {at.to, at.next}},
			      at.next_flags);
	}
}

struct unpaired_line {
	struct line_shape shape;
	uint32_t line;
	uint32_t favourite, best, second_best;
};

typedef VEC(struct unpaired_line) unpaired_line_vec;

static unpaired_line_vec list_unpaired_lines(struct editor *editor, struct pool *pool,
					     const struct hunk *range, int side)
{
	const struct stretch *stretch = &editor->pairing->sides[side];
	unpaired_line_vec lines = {0};

	for (uint32_t line = range->from[side]; line < range->to[side]; line++)
		if (stretch_is_free(stretch, line) &&
		    source_line_unindented(stretch_line(stretch, line)).size >= SHORTEST_TO_MOVE)
			vec_push(pool, &lines, (struct unpaired_line){.line = line});
	return lines;
}

static void consider(struct unpaired_line *unpaired, uint32_t other, uint32_t score)
{
	unpaired->second_best = GREATER(unpaired->second_best, LESSER(score, unpaired->best));
	if (score > unpaired->best) {
		unpaired->best = score;
		unpaired->favourite = other;
	}
}

static bool is_sure(const struct unpaired_line *unpaired, uint32_t least)
{
	return unpaired->best >= least && unpaired->best >= unpaired->second_best + CLEAR_LEAD;
}

/* Pairs, in any order, the free lines that are clearly most like each other. */
static void pair_favourites(struct editor *editor, const struct hunk *range, uint32_t least)
{
	SCRATCH_POOL(scratch, editor->pool);
	unpaired_line_vec sides[2] = {list_unpaired_lines(editor, scratch, range, 0),
				      list_unpaired_lines(editor, scratch, range, 1)};
	size_t cells = sides[0].count * sides[1].count;

	if (!cells)
		return;
	if (cells > SEARCH_CELLS || !afford(&editor->cells_left, cells)) {
		editor->pairing->met_a_limit = true;
		return;
	}
	for (int side = 0; side < 2; side++)
		vec_each (unpaired, &sides[side])
			unpaired->shape = shape_of(editor, side, unpaired->line);
	for (uint32_t i = 0; i < sides[0].count; i++) {
		for (uint32_t j = 0; j < sides[1].count; j++) {
			struct unpaired_line *a = &sides[0].items[i], *b = &sides[1].items[j];
			uint32_t score = line_likeness(&a->shape, &b->shape, least - CLEAR_LEAD);

			consider(a, j, score);
			consider(b, i, score);
		}
	}
	vec_each (a, &sides[0]) {
		const struct unpaired_line *b = &sides[1].items[a->favourite];

		if (is_sure(a, least) && is_sure(b, least) && &sides[0].items[b->favourite] == a)
			pairing_join(editor->pairing, a->line, b->line, PAIRED_OUT_OF_ORDER);
	}
}

/* As many lines as there were, and blank in the same places, replace them one for one. */
static void pair_by_place(struct editor *editor, struct hunk gap, uint8_t flags)
{
	struct line_pairing *pairing = editor->pairing;
	uint32_t count = hunk_size(&gap, 0);

	if (count != hunk_size(&gap, 1) || count > MOST_BY_PLACE)
		return;
	for (uint32_t i = 0; i < count; i++)
		if (!stretch_line(&pairing->sides[0], gap.from[0] + i).size !=
		    !stretch_line(&pairing->sides[1], gap.from[1] + i).size)
			return;
	for (uint32_t i = 0; i < count; i++)
		pairing_join(pairing, gap.from[0] + i, gap.from[1] + i, flags | PAIRED_BY_PLACE);
}

void pairing_find_edits(struct line_pairing *pairing)
{
	SCRATCH_POOL(scratch, pairing->pool);
	size_t lines = (size_t)pairing->sides[0].count + pairing->sides[1].count;
	struct editor editor = {pairing, scratch,     {.pool = scratch},
				{0},	 TOTAL_CELLS, lines * WINDOW_CELLS_PER_LINE};
	struct hunk all = {.to = {pairing->sides[0].count, pairing->sides[1].count}};

	each_enclosed_gap(&editor, align);
	pair_favourites(&editor, &all, ALIKE_ANYWHERE);
	align_beside_moves(&editor);
	vec_each (hunk, &pairing->hunks)
		pair_favourites(&editor, hunk, ALIKE_IN_PLACE);
	each_enclosed_gap(&editor, pair_by_place);
}
