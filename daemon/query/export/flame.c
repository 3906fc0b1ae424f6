#include "query/export/flame.h"

#include <math.h>

#include "base/job.h"
#include "query/calltree/levelling.h"
#include "query/compare.h"
#include "query/table.h"

enum {
	MOST_FRAMES = 50000,
	MOST_ROWS = 1000,
	HALVINGS = 48
};

/* By node: the greatest part of a side's graph that it takes. No child is wider than its parent. */
static float *measure_widths(struct pool *pool, const struct stack_tree *tree,
			     enum stack_value value)
{
	size_t count = tree->trie.nodes.count;
	float *widths = pool_new_array(pool, float, count);

	for (uint32_t side = 0; side < tree->query->side_count; side++) {
		SCRATCH_POOL(scratch, pool);
		uint64_t *values = stack_tree_values(scratch, tree, side, value);

		for (size_t node = count - 1; node > TRIE_ROOT; node--)
			values[tree->trie.nodes.items[node].parent] += values[node];
		for (size_t node = 0; values[TRIE_ROOT] && node < count; node++) {
			float width = (float)((double)values[node] / (double)values[TRIE_ROOT]);

			widths[node] = GREATER(widths[node], width);
		}
	}
	return widths;
}

/* The least width that at most MOST_FRAMES exceed. Frames of one width stay or go together. */
static float find_cut(const float *widths, size_t count)
{
	float too_low = 0, enough = 1;

	if (count <= MOST_FRAMES)
		return -1;
	for (int halving = 0; halving < HALVINGS; halving++) {
		float middle = (too_low + enough) / 2;
		size_t wider = 0;

		if (middle == too_low || middle == enough)
			break;
		job_poll();
		for (size_t node = 0; node < count; node++)
			wider += widths[node] > middle;
		*(wider > MOST_FRAMES ? &too_low : &enough) = middle;
	}
	return enough;
}

/* Returns the frame of each node that is kept, and NO_ID for the others. */
static uint32_t *choose_frames(struct pool *pool, struct flame *flame,
			       const struct stack_tree *tree, enum stack_value value)
{
	const float *widths = measure_widths(pool, tree, value);
	float cut = find_cut(widths, tree->trie.nodes.count);
	uint32_t *frames = pool_ids(pool, tree->trie.nodes.count);
	struct trie_walk walk = {.trie = &tree->trie, .links = stack_tree_sorted_links(tree)};

	frames[TRIE_ROOT] = 0;
	vec_push(flame->query->pool, &flame->frames, (struct flame_frame){NO_ID, NO_ID});
	while (trie_walk_next(&walk, frames[walk.node] != NO_ID)) {
		struct trie_node link = tree->trie.nodes.items[walk.node];

		if (walk.leaving)
			continue;
		if (widths[walk.node] <= cut) {
			flame->widest_left_out =
				GREATER(flame->widest_left_out, 100 * (double)widths[walk.node]);
			continue;
		}
		frames[walk.node] = (uint32_t)flame->frames.count;
		vec_push(flame->query->pool, &flame->frames,
			 (struct flame_frame){frames[link.parent], link.label});
	}
	flame->frames_left_out = tree->trie.nodes.count - flame->frames.count;
	return frames;
}

static void weigh_run(struct flame *flame, const struct stack_tree *tree, uint32_t run_id,
		      const uint32_t *frames, const uint32_t *nearest_frames)
{
	const struct run *run = &flame->query->runs[run_id];
	size_t runs = flame->query->run_count;
	struct weight *self = flame->self + run_id, *total = flame->total + run_id;

	for (size_t group = 0; group < run->samples->groups.count; group++) {
		uint32_t node = tree->ends[run_id][group];

		if (node == NO_ID)
			continue;
		weight_add(&total[nearest_frames[node] * runs], run->weights[group]);
		if (frames[node] != NO_ID)
			weight_add(&self[frames[node] * runs], run->weights[group]);
	}
	for (size_t frame = flame->frames.count - 1; frame > 0; frame--)
		weight_add(&total[flame->frames.items[frame].parent * runs], total[frame * runs]);
}

static void add_frames(struct flame *flame, const struct stack_tree *tree, enum stack_value value)
{
	const struct query *query = flame->query;
	SCRATCH_POOL(scratch, query->pool);
	const uint32_t *frames = choose_frames(scratch, flame, tree, value);
	uint32_t *nearest = pool_new_array(scratch, uint32_t, tree->trie.nodes.count);
	size_t weights = flame->frames.count * query->run_count;

	for (size_t node = TRIE_ROOT + 1; node < tree->trie.nodes.count; node++)
		nearest[node] = frames[node] != NO_ID
					? frames[node]
					: nearest[tree->trie.nodes.items[node].parent];
	flame->self = pool_new_array(query->pool, struct weight, weights);
	flame->total = pool_new_array(query->pool, struct weight, weights);
	for (uint32_t run = 0; run < query->run_count; run++)
		weigh_run(flame, tree, run, frames, nearest);
	flame->frame_family = family_of(query, flame->total, flame->frames.count, false);
}

static int compare_rows(const void *left, const void *right)
{
	const struct flame_row *a = left, *b = right;

	return a->rank != b->rank ? COMPARE(b->rank, a->rank) : COMPARE(a->name, b->name);
}

static void add_rows(struct flame *flame, bool by_line)
{
	struct query *query = flame->query;
	const struct table *table =
		table_build(query, KEY_DSO | KEY_SYMBOL | (by_line ? KEY_SRCLINE : 0), false);

	for (size_t row = 0; row < table->rows.count; row++) {
		const struct code_key *code = table->rows.items[row].code;
		const struct weight *weights = table_self_weights(table, row);
		double rank = query->side_count > 1 ? fabs(compare_change(query, 1, weights))
						    : (double)query_sum(query, 0, weights).period;

		job_poll_at(row);
		vec_push(query->pool, &flame->rows,
			 (struct flame_row){
				 frame_names_add(flame->names, code->function, code->line), weights,
				 rank});
	}
	vec_sort(&flame->rows, compare_rows);
	flame->rows.count = LESSER(flame->rows.count, MOST_ROWS);
	flame->rows_left_out = table->rows.count - flame->rows.count;
	flame->row_family = family_of(query, table->self.items, table->rows.count, true);
}

struct flame *flame_build(struct query *query, bool by_line, enum stack_value value)
{
	struct stack_tree *tree = stack_tree_build(query, (struct frame_style){.by_line = by_line});
	struct flame *flame = pool_new(query->pool, struct flame);

	*flame = (struct flame){.query = query, .names = tree->names};
	flame->is_levelled = levelling_apply(query, LEVEL_FULLY, &tree->trie, tree->ends) != NULL;
	add_frames(flame, tree, value);
	add_rows(flame, by_line);
	return flame;
}
