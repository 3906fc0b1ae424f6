/* Pairs the lines that are equal and in order, with libgit2's diff. */
#include <git2.h>

#include "base/buffer.h"
#include "base/guard.h"
#include "base/hash.h"
#include "base/idmap.h"
#include "base/job.h"
#include "source/diff/pairing.h"
#include "source/git.h"

enum {
	/* Equal lines left in around the stretch, so that a hunk can slide to a function's edge. */
	MARGIN = 200,
	/* Above this many lines, a diff of whole passages first narrows the work. */
	MANY_LINES = 8192,
	MEAN_PASSAGE = 32,
	/* Patience diff aligns functions best, but can take quadratic time. */
	MOST_FOR_PATIENCE = 20000,
	MOST_FOR_DIFF = 600000,
	COMPARED_AT_ONCE = 256,
	MAX_INDENT = 24,
};

static bool lines_equal(const struct source_text *a, uint32_t in_a, const struct source_text *b,
			uint32_t in_b)
{
	struct source_line x = source_text_trimmed_line(a, in_a + 1),
			   y = source_text_trimmed_line(b, in_b + 1);

	return x.size == y.size && memcmp(x.bytes, y.bytes, x.size) == 0;
}

static bool batches_equal(const struct source_text *a, uint32_t in_a, const struct source_text *b,
			  uint32_t in_b)
{
	size_t size = a->starts[in_a + COMPARED_AT_ONCE] - a->starts[in_a];

	return size == b->starts[in_b + COMPARED_AT_ONCE] - b->starts[in_b] &&
	       memcmp(a->bytes + a->starts[in_a], b->bytes + b->starts[in_b], size) == 0;
}

/* How many lines, up to `most`, are equal at the start or the end. */
static uint32_t common_lines(const struct source_text *a, const struct source_text *b,
			     uint32_t most, bool at_end)
{
	for (uint32_t count = 0;;) {
		uint32_t next = count + COMPARED_AT_ONCE;

		if (next <= most && batches_equal(a, at_end ? a->line_count - next : count, b,
						  at_end ? b->line_count - next : count))
			count = next;
		for (; count < next; count++)
			if (count == most ||
			    !lines_equal(a, at_end ? a->line_count - count - 1 : count, b,
					 at_end ? b->line_count - count - 1 : count))
				return count;
	}
}

static struct stretch stretch_of(struct pool *pool, const struct source_text *text, uint32_t head,
				 uint32_t tail)
{
	uint32_t count = text->line_count - head - tail;
	struct stretch stretch = {text,
				  head,
				  count,
				  pool_new_array(pool, uint64_t, count),
				  pool_ids(pool, count),
				  pool_new_array(pool, uint8_t, count)};

	for (uint32_t i = 0; i < count; i++) {
		struct source_line line = stretch_line(&stretch, i);

		stretch.hashes[i] = hash_bytes(line.bytes, line.size, 0);
	}
	return stretch;
}

/* The diff sees a hash for each line, so that no byte of a source can confuse it. */
static void add_token(struct buffer *tokens, uint64_t hash)
{
	char token[12] = {[11] = '\n'};

	for (size_t i = 0; i < 11; i++, hash >>= 6)
		token[i] = (char)('0' + (hash & 63));
	buffer_add(tokens, token, sizeof(token));
}

/*
 * Blank lines and indentation stay, since the diff places hunks by them. A line that the other side
 * lacks counts without its indentation, so that it can meet what it was before a shift.
 */
static void add_line(struct buffer *tokens, const struct stretch *stretch, uint32_t index,
		     const struct idmap *other_side)
{
	struct source_line line = stretch_line(stretch, index), bare = source_line_unindented(line);
	uint64_t hash = stretch->hashes[index];

	buffer_add(tokens, line.bytes, LESSER(line.size - bare.size, MAX_INDENT));
	if (idmap_get(other_side, hash) == NO_ID)
		hash = hash_bytes(bare.bytes, bare.size, 1);
	if (line.size)
		add_token(tokens, hash);
	else
		buffer_add_char(tokens, '\n');
}

static void free_patch(void *patch)
{
	git_patch_free(patch);
}

/* An empty side of a hunk names the line before it. */
static uint32_t first_of(int start, int lines)
{
	return (uint32_t)(lines ? start - 1 : start);
}

static hunk_vec diff_tokens(struct pool *pool, const struct buffer tokens[2], size_t count)
{
	git_diff_options options = {.version = GIT_DIFF_OPTIONS_VERSION,
				    .flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC |
					     GIT_DIFF_IGNORE_WHITESPACE};
	hunk_vec hunks = {0};
	git_patch *patch;

	if (count <= MOST_FOR_PATIENCE)
		options.flags |= GIT_DIFF_PATIENCE;
	job_poll();
	git_start();
	if (git_patch_from_buffers(&patch, tokens[0].items, tokens[0].count, NULL, tokens[1].items,
				   tokens[1].count, NULL, &options) != 0)
		guard_raise(git_failure(ERROR_INTERNAL, "cannot compare two source files"));
	pool_defer(pool, free_patch, patch);

	const git_diff_hunk *found;

	for (size_t i = 0;
	     i < git_patch_num_hunks(patch) && !git_patch_get_hunk(&found, NULL, patch, i); i++) {
		uint32_t a = first_of(found->old_start, found->old_lines);
		uint32_t b = first_of(found->new_start, found->new_lines);

		vec_push(pool, &hunks,
			 (struct hunk){
				 {a, b},
				 {a + (uint32_t)found->old_lines, b + (uint32_t)found->new_lines}});
	}
	return hunks;
}

static void diff_lines(struct line_pairing *pairing, struct hunk range)
{
	/* What is still this large has little in common, and is left to the later steps. */
	if (hunk_size(&range, 0) + hunk_size(&range, 1) > MOST_FOR_DIFF) {
		vec_push(pairing->pool, &pairing->hunks, range);
		return;
	}
	SCRATCH_POOL(scratch, pairing->pool);
	struct buffer tokens[2] = {{.pool = scratch}, {.pool = scratch}};

	for (int side = 0; side < 2; side++) {
		struct idmap other_side = {.pool = scratch};

		for (uint32_t i = range.from[!side]; i < range.to[!side]; i++)
			idmap_put(&other_side, pairing->sides[!side].hashes[i], 0);
		for (uint32_t i = range.from[side]; i < range.to[side]; i++)
			add_line(&tokens[side], &pairing->sides[side], i, &other_side);
	}

	hunk_vec hunks = diff_tokens(scratch, tokens, hunk_size(&range, 0) + hunk_size(&range, 1));

	vec_each (hunk, &hunks) {
		for (int side = 0; side < 2; side++) {
			hunk->from[side] += range.from[side];
			hunk->to[side] += range.from[side];
		}
		vec_push(pairing->pool, &pairing->hunks, *hunk);
	}
}

/* Passages end where the text says so, and so an edit changes only those near it. */
static id_vec add_passages(struct buffer *tokens, const struct stretch *stretch)
{
	id_vec starts = {0};
	uint32_t start = 0;

	for (uint32_t end = 1; end <= stretch->count; end++) {
		uint32_t size = end - start;
		bool ends = size > 1 && (stretch->hashes[end - 1] + 3 * stretch->hashes[end - 2]) %
							MEAN_PASSAGE ==
						0;

		if (!ends && size < 16 * MEAN_PASSAGE && end < stretch->count)
			continue;
		vec_push(tokens->pool, &starts, start);
		add_token(tokens, hash_bytes(&stretch->hashes[start], size * sizeof(uint64_t), 0));
		start = end;
	}
	vec_push(tokens->pool, &starts, start);
	return starts;
}

static void diff_passages(struct line_pairing *pairing)
{
	SCRATCH_POOL(scratch, pairing->pool);
	struct buffer tokens[2] = {{.pool = scratch}, {.pool = scratch}};
	id_vec starts[2] = {add_passages(&tokens[0], &pairing->sides[0]),
			    add_passages(&tokens[1], &pairing->sides[1])};
	hunk_vec hunks = diff_tokens(scratch, tokens, starts[0].count + starts[1].count);

	vec_each (hunk, &hunks)
		diff_lines(pairing,
			   (struct hunk){
				   {starts[0].items[hunk->from[0]], starts[1].items[hunk->from[1]]},
				   {starts[0].items[hunk->to[0]], starts[1].items[hunk->to[1]]}});
}

static void join_between_hunks(struct line_pairing *pairing)
{
	uint32_t a = 0, b = 0;

	vec_each (hunk, &pairing->hunks) {
		while (a < hunk->from[0])
			pairing_join(pairing, a++, b++, 0);
		a = hunk->to[0];
		b = hunk->to[1];
	}
	while (a < pairing->sides[0].count)
		pairing_join(pairing, a++, b++, 0);
}

void pairing_diff(struct line_pairing *pairing, const struct source_text *a,
		  const struct source_text *b)
{
	uint32_t most = LESSER(a->line_count, b->line_count);
	uint32_t head = common_lines(a, b, most, false),
		 tail = common_lines(a, b, most - head, true);

	if (head < GREATER(a->line_count, b->line_count)) {
		head -= LESSER(head, MARGIN);
		tail -= LESSER(tail, MARGIN);
	}
	pairing->sides[0] = stretch_of(pairing->pool, a, head, tail);
	pairing->sides[1] = stretch_of(pairing->pool, b, head, tail);

	struct hunk all = {.to = {pairing->sides[0].count, pairing->sides[1].count}};

	if (all.to[0] + all.to[1] > MANY_LINES)
		diff_passages(pairing);
	else if (all.to[0] + all.to[1] > 0)
		diff_lines(pairing, all);
	join_between_hunks(pairing);
}
