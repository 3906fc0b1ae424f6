/* Sums cycles by block, by the rules of `perf report --total-cycles`. */
#include "query/streams/blocks.h"

#include <math.h>

#include "base/job.h"
#include "base/parallel.h"

struct gatherer {
	struct pool *pool;
	bool has_cycles;
	struct block_side side;
	struct interner keys;
	const struct flow_run *run;
	uint32_t *block_of_frame;
	uint32_t *last_start; /* by the frame of the branch: most have only one */
};

static struct block_end end_at(const struct flow_run *own, uint32_t frame)
{
	struct code_point point = run_code_point(own->run, frame);

	return (struct block_end){
		own, frame, own->spots[frame].site,
		point.symbol == NO_ID
			? own->run->index->frames.items[frame].offset
			: point.address - binary_symbol(point.binary, point.symbol)->start};
}

/* The key holds for all runs of a side. */
static uint32_t find_block(struct gatherer *gatherer, uint32_t frame)
{
	const struct run *run = gatherer->run->run;
	struct code_point point = run_code_point(run, frame);
	struct block block = {.end = end_at(gatherer->run, frame),
			      .function = run_steps(run, frame).first->function};
	uint64_t key[] = {block.function, block.end.offset,
			  point.symbol == NO_ID ? 0
						: binary_symbol(point.binary, point.symbol)->start};
	uint32_t id = interner_add(&gatherer->keys, key, sizeof(key));

	if (id == gatherer->side.blocks.count)
		vec_push(gatherer->pool, &gatherer->side.blocks, block);
	return id;
}

static void note_start(const struct flow_run *own, struct block *block, uint32_t start,
		       uint32_t end)
{
	block->marks |= (uint8_t)flow_marks_between(own, &own->spots[start], &own->spots[end]);
	if (!own->has_every_branch || !flow_falls_through(&own->spots[start], &own->spots[end]))
		return;
	struct block_end found = end_at(own, start);

	if (!block->start.run || found.offset < block->start.offset)
		block->start = found;
}

/* `start` is NO_ID for a sample's oldest branch. */
static void add_pass(struct gatherer *gatherer, uint32_t start, const struct branch *branch)
{
	uint32_t *id = &gatherer->block_of_frame[branch->from];

	if (*id == NO_ID) {
		*id = find_block(gatherer, branch->from);
		gatherer->side.blocks.items[*id].marks |= gatherer->run->spots[branch->from].marks;
	}
	struct block *block = &gatherer->side.blocks.items[*id];

	if (block->count < BLOCK_OBSERVATIONS)
		block->observations[block->count] = branch->cycles;
	block->count++;
	block->cycles += branch->cycles;
	if (start != NO_ID && start != gatherer->last_start[branch->from]) {
		gatherer->last_start[branch->from] = start;
		note_start(gatherer->run, block, start, branch->from);
	}
}

/* A sample counts only if its newest branch was timed, and a branch only if it was itself. */
static void add_sample(struct gatherer *gatherer, const struct branch *branches, size_t count)
{
	if (gatherer->has_cycles && !branches[0].cycles)
		return;
	for (size_t i = count; i-- > 0;)
		if (!gatherer->has_cycles || branches[i].cycles)
			add_pass(gatherer, i + 1 < count ? branches[i + 1].to : NO_ID,
				 &branches[i]);
}

static void add_run(struct gatherer *gatherer, const struct flow_run *own)
{
	SCRATCH_POOL(scratch, gatherer->pool);
	const struct event_samples *samples = own->run->samples;

	gatherer->run = own;
	gatherer->block_of_frame = pool_ids(scratch, own->run->index->frames.count);
	gatherer->last_start = pool_ids(scratch, own->run->index->frames.count);
	for (size_t sample = 0; sample < samples->count; sample++) {
		size_t first = samples->branch_starts[sample];
		size_t count = samples->branch_starts[sample + 1] - first;

		job_poll_at(sample);
		if (count && run_selects(own->run, sample))
			add_sample(gatherer, samples->branches.items + first, count);
	}
}

static uint64_t amount_of(const struct blocks *blocks, const struct block *block)
{
	return blocks->has_cycles ? block->cycles : block->count;
}

static void gather_side(void *context, size_t side)
{
	struct blocks *blocks = context;
	const struct query *query = blocks->flow->query;
	struct pool *pool = pool_create(query->pool);
	struct gatherer gatherer = {pool, blocks->has_cycles, .keys = interner_in(pool)};

	for (uint32_t run = 0; run < query->run_count; run++)
		if (query->runs[run].side == side)
			add_run(&gatherer, &blocks->flow->runs[run]);
	vec_each (block, &gatherer.side.blocks) {
		gatherer.side.sum_of_averages += block_average(block);
		if (!query->request->relative ||
		    !query->pairs.functions.items[block->function].hidden)
			gatherer.side.total += amount_of(blocks, block);
	}
	blocks->sides[side] = gatherer.side;
}

struct blocks *blocks_gather(const struct flow *flow)
{
	struct blocks *blocks = pool_new(flow->query->pool, struct blocks);

	blocks->flow = flow;
	blocks->has_cycles = flow->has_cycles[0] && flow->has_cycles[1];
	parallel_each(flow->query->side_count, gather_side, blocks);
	return blocks;
}

double block_share(const struct blocks *blocks, uint32_t side, const struct block *block)
{
	uint64_t total = blocks->sides[side].total;

	return block && total ? 100.0 * (double)amount_of(blocks, block) / (double)total : 0;
}

double block_row_relative_error(const struct block_row *row)
{
	const struct block *old = row->sides[0], *new = row->sides[1];
	uint64_t passes = LESSER(LESSER(old->count, new->count), (uint64_t)BLOCK_OBSERVATIONS);
	double count = (double)passes, sum = 0, squares = 0;

	for (size_t i = 0; i < passes; i++) {
		double size = fabs((double)new->observations[i] - old->observations[i]);

		sum += size;
		squares += size * size;
	}
	if (passes < 2 || sum <= 0)
		return NAN;
	return 100 * sqrt(fmax(squares - sum * sum / count, 0) / (count * (count - 1))) /
	       (sum / count);
}
