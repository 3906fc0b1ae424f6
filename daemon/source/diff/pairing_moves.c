/* Pairs the blocks of equal lines that the diff left over because they changed places. */
#include <ctype.h>

#include "base/idmap.h"
#include "base/job.h"
#include "source/diff/pairing.h"

enum {
	/* Letters and digits that make a block no chance: with a unique line, and without. */
	LEAST_WITH_UNIQUE_LINE = 4,
	LEAST_WITHOUT = 40,
	MOST_TAKEN_OVER = 8,
};

/* The occurrences of one text on each side. */
struct occurrences {
	uint32_t all[2], free[2];
	uint32_t last_free; /* on the second side */
};

struct mover {
	struct line_pairing *pairing;
	struct stretch *a, *b;
	struct idmap ids; /* of the free lines' texts */
	VEC(struct occurrences) tallies;
};

static struct occurrences *tally_of(const struct mover *mover, uint64_t hash)
{
	uint32_t id = idmap_get(&mover->ids, hash);

	return id == NO_ID ? NULL : &mover->tallies.items[id];
}

static void count_lines(struct mover *mover)
{
	for (uint32_t i = 0; i < mover->a->count; i++) {
		uint32_t fresh = (uint32_t)mover->tallies.count;

		if (stretch_is_free(mover->a, i) &&
		    idmap_get_or_put(&mover->ids, mover->a->hashes[i], fresh) == fresh)
			vec_push(mover->ids.pool, &mover->tallies, (struct occurrences){0});
	}
	for (int side = 0; side < 2; side++) {
		const struct stretch *stretch = &mover->pairing->sides[side];

		for (uint32_t i = 0; i < stretch->count; i++) {
			struct occurrences *tally = tally_of(mover, stretch->hashes[i]);

			if (!tally)
				continue;
			tally->all[side]++;
			if (stretch_is_free(stretch, i)) {
				tally->free[side]++;
				tally->last_free = i;
			}
		}
	}
}

static bool equal_at(const struct mover *mover, uint32_t a, uint32_t b)
{
	return a < mover->a->count && b < mover->b->count &&
	       mover->a->hashes[a] == mover->b->hashes[b];
}

static bool free_and_equal(const struct mover *mover, uint32_t a, uint32_t b)
{
	return stretch_is_free(mover->a, a) && stretch_is_free(mover->b, b) &&
	       equal_at(mover, a, b);
}

static size_t letters_in(struct source_line line)
{
	size_t count = 0;

	for (size_t i = 0; i < line.size; i++)
		count +=
			isalnum((unsigned char)line.bytes[i]) || (unsigned char)line.bytes[i] > 127;
	return count;
}

static size_t indent_of(struct source_line line)
{
	return line.size - source_line_unindented(line).size;
}

static bool is_more_than_chance(const struct mover *mover, const struct hunk *block)
{
	size_t letters = 0;
	bool unique = false;

	for (uint32_t i = block->from[0]; i < block->to[0]; i++) {
		const struct occurrences *tally = tally_of(mover, mover->a->hashes[i]);

		letters += letters_in(stretch_line(mover->a, i));
		unique |= tally && tally->all[0] == 1 && tally->all[1] == 1;
	}
	return letters >= (unique ? LEAST_WITH_UNIQUE_LINE : LEAST_WITHOUT);
}

/* Pairs two equal lines. If both had partners, those are equal too, and get each other. */
static void take_over(struct mover *mover, uint32_t a, uint32_t b)
{
	uint32_t left_in_b = mover->a->partner[a], left_in_a = mover->b->partner[b];

	if (left_in_b == b)
		return;
	if (left_in_a != NO_ID && left_in_b != NO_ID)
		pairing_join(mover->pairing, left_in_a, left_in_b, PAIRED_OUT_OF_ORDER);
	else if (left_in_a != NO_ID)
		mover->a->partner[left_in_a] = NO_ID;
	else if (left_in_b != NO_ID)
		mover->b->partner[left_in_b] = NO_ID;
	pairing_join(mover->pairing, a, b, PAIRED_OUT_OF_ORDER);
}

/*
 * The diff can give a moved function's `static int` or closing brace to the function that took its
 * place. They go back if they complete the block's paragraph on both sides. `step` is 1 or -1.
 */
static void complete_paragraph(struct mover *mover, uint32_t a, uint32_t b, uint32_t step,
			       size_t indent)
{
	for (uint32_t count = 0; count <= MOST_TAKEN_OVER; count++) {
		uint32_t in_a = a + count * step, in_b = b + count * step;
		bool a_ended = in_a >= mover->a->count || !stretch_line(mover->a, in_a).size;
		bool b_ended = in_b >= mover->b->count || !stretch_line(mover->b, in_b).size;

		if (a_ended && b_ended) {
			for (uint32_t i = 0; i < count; i++)
				take_over(mover, a + i * step, b + i * step);
			return;
		}
		if (!equal_at(mover, in_a, in_b) ||
		    indent_of(stretch_line(mover->a, in_a)) < indent)
			return;
	}
}

static struct hunk block_around(const struct mover *mover, uint32_t a, uint32_t b)
{
	uint32_t before = 0, after = 1;

	while (free_and_equal(mover, a - before - 1, b - before - 1))
		before++;
	while (free_and_equal(mover, a + after, b + after))
		after++;
	return (struct hunk){{a - before, b - before}, {a + after, b + after}};
}

static void join_block(struct mover *mover, const struct hunk *block)
{
	size_t indent = SIZE_MAX;

	for (uint32_t i = 0; i < hunk_size(block, 0); i++) {
		struct source_line line = stretch_line(mover->a, block->from[0] + i);

		pairing_join(mover->pairing, block->from[0] + i, block->from[1] + i,
			     PAIRED_OUT_OF_ORDER);
		if (line.size)
			indent = LESSER(indent, indent_of(line));
	}
	if (stretch_line(mover->a, block->from[0]).size)
		complete_paragraph(mover, block->from[0] - 1, block->from[1] - 1, (uint32_t)-1,
				   indent);
	if (stretch_line(mover->a, block->to[0] - 1).size)
		complete_paragraph(mover, block->to[0], block->to[1], 1, indent);
}

void pairing_find_moves(struct line_pairing *pairing)
{
	SCRATCH_POOL(scratch, pairing->pool);
	struct mover mover = {
		pairing, &pairing->sides[0], &pairing->sides[1], {.pool = scratch}, {0}};

	count_lines(&mover);
	for (uint32_t a = 0; a < mover.a->count; a++) {
		const struct occurrences *tally =
			stretch_is_free(mover.a, a) ? tally_of(&mover, mover.a->hashes[a]) : NULL;

		job_poll_at(a);
		/* A block grows only from a line that has one place to go. */
		if (!tally || tally->free[0] != 1 || tally->free[1] != 1 ||
		    !free_and_equal(&mover, a, tally->last_free) ||
		    !letters_in(stretch_line(mover.a, a)))
			continue;
		struct hunk block = block_around(&mover, a, tally->last_free);

		if (is_more_than_chance(&mover, &block))
			join_block(&mover, &block);
	}
}
