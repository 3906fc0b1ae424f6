/* Basic blocks: the code from a branch's target to the next taken branch. */
#pragma once

#include "query/streams/flow.h"

enum {
	BLOCK_OBSERVATIONS = 8
};

struct block_end {
	const struct flow_run *run;
	uint32_t frame;
	uint32_t site;
	uint64_t offset; /* in the symbol; without one, in the binary */
};

/* As in perf, all the ways to one branch are one block, which starts where the longest does. */
struct block {
	struct block_end start, end; /* `start.run` is NULL if no start was seen */
	uint32_t function;
	uint8_t marks;
	uint64_t cycles, count;
	uint32_t observations[BLOCK_OBSERVATIONS]; /* the cycles of its first passes */
	struct block *partner;
	bool paired_by_offset;
};

struct block_side {
	VEC(struct block) blocks;
	/* The sum of the blocks' cycles, or of their counts if cycles were not recorded. */
	uint64_t total;
	double sum_of_averages;
};

struct block_row {
	const struct block *sides[FLOW_SIDES];
	enum flow_status status;
	bool is_set_aside;
};

struct blocks {
	const struct flow *flow;
	bool has_cycles; /* on every side */
	struct block_side sides[FLOW_SIDES];
	VEC(struct block_row) rows;
};

typedef VEC(const struct block_row *) block_row_vec;

/* Rows that the order cannot tell apart are sorted by their greater share. */
enum block_order {
	BLOCKS_BY_OLD_SHARE,
	BLOCKS_BY_AVERAGE_CHANGE,
	BLOCKS_BY_GREATER_SHARE,
};

struct blocks *blocks_gather(const struct flow *flow);
/* Makes the rows, in no special order. */
void blocks_pair(struct blocks *blocks);
/* The rows that pass the filter, highest first. */
block_row_vec blocks_rank(const struct blocks *blocks, enum block_order order,
			  struct flow_filter filter);
/*
 * As in perf: over the first passes of a pair, the standard error of the sizes of their
 * differences, as a percentage of their mean. NAN with fewer than two passes, or no difference.
 */
double block_row_relative_error(const struct block_row *row);
double block_share(const struct blocks *blocks, uint32_t side, const struct block *block);

static inline double block_average(const struct block *block)
{
	return (double)block->cycles / (double)block->count;
}

/* A percentage of the sum of the averages of all the side's blocks. */
static inline double block_average_share(const struct blocks *blocks, uint32_t side,
					 const struct block *block)
{
	return 100 * block_average(block) / blocks->sides[side].sum_of_averages;
}

/* The row must have both sides. */
static inline double block_row_average_change(const struct block_row *row)
{
	return block_average(row->sides[1]) - block_average(row->sides[0]);
}

static inline double block_row_delta(const struct blocks *blocks, const struct block_row *row)
{
	return block_share(blocks, 1, row->sides[1]) - block_share(blocks, 0, row->sides[0]);
}

/* perf knows no start for a block of one instruction either, and shows that of the function. */
static inline bool block_shows_start(const struct block *block)
{
	return block->start.run && block->start.offset < block->end.offset;
}
