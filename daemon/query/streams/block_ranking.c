/* Which rows of blocks are shown, and in which order. */
#include <math.h>

#include "query/streams/blocks.h"

struct ranked_block {
	double rank, share;
	const struct block_row *row;
};

static int compare_ranked_blocks(const void *left, const void *right)
{
	const struct ranked_block *a = left, *b = right;

	if (a->rank != b->rank)
		return COMPARE(b->rank, a->rank);
	return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->row, b->row);
}

static double rank_of(const struct blocks *blocks, const struct block_row *row,
		      enum block_order order)
{
	if (order == BLOCKS_BY_OLD_SHARE)
		return block_share(blocks, 0, row->sides[0]);
	if (order != BLOCKS_BY_AVERAGE_CHANGE || !row->sides[0] || !row->sides[1])
		return -1;
	return fabs(block_row_average_change(row));
}

block_row_vec blocks_rank(const struct blocks *blocks, enum block_order order,
			  struct flow_filter filter)
{
	struct pool *pool = blocks->flow->query->pool;
	SCRATCH_POOL(scratch, pool);
	VEC(struct ranked_block) ranked = {0};
	block_row_vec rows = {0};

	vec_each (row, &blocks->rows) {
		double old = block_share(blocks, 0, row->sides[0]);
		double new = block_share(blocks, 1, row->sides[1]);

		if (flow_filter_passes(filter, row->status, GREATER(old, new)))
			vec_push(scratch, &ranked,
				 (struct ranked_block){rank_of(blocks, row, order),
						       GREATER(old, new), row});
	}
	vec_sort(&ranked, compare_ranked_blocks);
	vec_each (block, &ranked)
		vec_push(pool, &rows, block->row);
	return rows;
}
