/* Pairs blocks in rounds, from the surest key to the weakest. What is ambiguous stays unpaired. */
#include "base/hash.h"
#include "base/job.h"
#include "query/match/match.h"
#include "query/streams/blocks.h"

/* What two blocks of one function must share. */
enum key_part {
	START_LINE = 1,
	END_LINE = 2,
	START_OFFSET = 4,
	END_OFFSET = 8,
	LENGTH = 16,
	BLURRED = 32,  /* all changed lines are one */
	IN_ORDER = 64, /* where both sides have as many with one key, their addresses order them */
	LINES = START_LINE | END_LINE,
	OFFSETS = START_OFFSET | END_OFFSET,
};

enum condition {
	ALWAYS,
	IF_UNCHECKED, /* either lacks lines that could be compared */
	IF_EDITED,
	IF_START_UNSEEN,
};

static const struct block_round {
	unsigned parts;
	enum condition condition;
} rounds[] = {
	{LINES | OFFSETS, ALWAYS},
	/* Line numbers that went through no map may have shifted, so offsets are surer. */
	{OFFSETS, IF_UNCHECKED},
	{LINES | LENGTH, ALWAYS},
	{LINES | IN_ORDER, ALWAYS},
	/* One side did not sample the longest way to the branch. */
	{END_LINE | END_OFFSET, ALWAYS},
	{END_LINE, IF_START_UNSEEN},
	{LINES | BLURRED, IF_EDITED},
	{END_LINE, IF_EDITED},
	{START_LINE, IF_EDITED},
	{OFFSETS, IF_EDITED},
};

struct block_pairing {
	struct blocks *blocks;
	const struct block_round *round;
};

static uint64_t line_key(const struct flow *flow, const struct block_end *end, unsigned parts)
{
	if (!end->run)
		return UINT64_MAX;
	return parts & BLURRED && flow_site_is_edited(flow, end->site) ? NO_ID : end->site;
}

static uint64_t key_of(const struct flow *flow, const struct block *block, unsigned parts)
{
	uint64_t start = block->start.run ? block->start.offset : UINT64_MAX;
	uint64_t key[] = {block->function,
			  parts & START_LINE ? line_key(flow, &block->start, parts) : 0,
			  parts & END_LINE ? line_key(flow, &block->end, parts) : 0,
			  parts & START_OFFSET ? start : 0,
			  parts & END_OFFSET ? block->end.offset : 0,
			  parts & LENGTH ? block->end.offset - start : 0};

	if (!block->start.run && !(parts & (END_LINE | END_OFFSET)))
		return 0;
	return hash_bytes(key, sizeof(key), 0) | 1;
}

static bool meets(enum condition condition, const struct block *block)
{
	return condition == ALWAYS ||
	       (condition == IF_UNCHECKED && block->marks & MARK_UNCHECKED) ||
	       (condition == IF_EDITED && block->marks & MARK_EDITED) ||
	       (condition == IF_START_UNSEEN && !block->start.run);
}

static void join(void *context, void *old_block, void *new_block)
{
	const struct block_pairing *pairing = context;
	const struct flow *flow = pairing->blocks->flow;
	struct block *old = old_block, *new = new_block;

	if (!meets(pairing->round->condition, old) && !meets(pairing->round->condition, new))
		return;
	old->partner = new;
	new->partner = old;
	old->paired_by_offset = new->paired_by_offset =
		!(pairing->round->parts & LINES) || flow->sites.items[old->end.site].line == NO_ID;
}

static int by_key_and_address(const void *left, const void *right)
{
	const struct match_item *a = left, *b = right;
	const struct block *a_block = a->thing, *b_block = b->thing;

	return a->key != b->key ? COMPARE(a->key, b->key)
				: COMPARE(a_block->end.offset, b_block->end.offset);
}

static void number_equal_keys(match_item_vec *items)
{
	vec_sort(items, by_key_and_address);
	for (size_t first = 0, end = 0; first < items->count; first = end) {
		uint64_t key = items->items[first].key;

		while (end < items->count && items->items[end].key == key)
			end++;
		for (size_t i = first; i < end; i++) {
			uint64_t place[] = {i - first, end - first};

			items->items[i].key = hash_bytes(place, sizeof(place), key) | 1;
		}
	}
}

static void play_round(struct blocks *blocks, const struct block_round *round)
{
	SCRATCH_POOL(scratch, blocks->flow->query->pool);
	match_item_vec items[FLOW_SIDES] = {0};

	job_poll();
	for (uint32_t side = 0; side < FLOW_SIDES; side++) {
		vec_each (block, &blocks->sides[side].blocks)
			if (!block->partner)
				vec_push(scratch, &items[side],
					 (struct match_item){
						 key_of(blocks->flow, block, round->parts), block});
		if (round->parts & IN_ORDER)
			number_equal_keys(&items[side]);
	}
	match_unique_keys(scratch, &items[0], &items[1], join,
			  &(struct block_pairing){blocks, round});
}

static void add_rows(struct blocks *blocks, const struct block *old, const struct block *new)
{
	const struct query *query = blocks->flow->query;
	unsigned marks = (old ? old->marks : 0U) | (new ? new->marks : 0U);
	bool set_aside = marks & MARK_SET_ASIDE;

	if (query->side_count == 1 || (old && new && !set_aside)) {
		vec_push(query->pool, &blocks->rows,
			 (struct block_row){{old, new},
					    marks & MARK_EDITED ? FLOW_CHANGED : FLOW_MATCHED,
					    false});
		return;
	}
	if (old)
		vec_push(query->pool, &blocks->rows,
			 (struct block_row){{old, NULL}, FLOW_OLD_ONLY, set_aside});
	if (new)
		vec_push(query->pool, &blocks->rows,
			 (struct block_row){{NULL, new}, FLOW_NEW_ONLY, set_aside});
}

void blocks_pair(struct blocks *blocks)
{
	const struct query *query = blocks->flow->query;
	const struct function_pair *functions = query->pairs.functions.items;

	for (size_t i = 0; query->side_count == FLOW_SIDES && i < COUNT_OF(rounds); i++)
		play_round(blocks, &rounds[i]);
	vec_each (old, &blocks->sides[0].blocks)
		if (!functions[old->function].hidden)
			add_rows(blocks, old, old->partner);
	vec_each (new, &blocks->sides[1].blocks)
		if (!new->partner && !functions[new->function].hidden)
			add_rows(blocks, NULL, new);
}
