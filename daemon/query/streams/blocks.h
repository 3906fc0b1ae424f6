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
	uint64_t total; /* of cycles, or without them of passes */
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

struct blocks *blocks_gather(const struct flow *flow);
/* Makes the rows, in no special order. */
void blocks_pair(struct blocks *blocks);
double block_share(const struct blocks *blocks, uint32_t side, const struct block *block);

static inline double block_average(const struct block *block)
{
	return (double)block->cycles / (double)block->count;
}

/* perf knows no start for a block of one instruction either, and shows that of the function. */
static inline bool block_shows_start(const struct block *block)
{
	return block->start.run && block->start.offset < block->end.offset;
}
