#include "query/samples_summary.h"

#include "base/job.h"

enum {
	MOST_SEGMENTS = 16,
	/* With fewer samples for each group, a segment's sums would save too little time. */
	LEAST_SAMPLES_A_GROUP = 4,
};

struct memo_key samples_key(struct pool *pool, const struct run *run,
			    const struct event_samples *samples)
{
	struct memo_key key = memo_key_on(pool, NULL);

	key.is_general = true;
	memo_key_add_profile(&key, run->profile);
	memo_key_add(&key, (uintptr_t)run->index);
	/* The samples of joined events are the query's own, so their address says nothing. */
	memo_key_add(&key, run->twins.count ? (uintptr_t)(samples == run->flat_samples)
					    : (uintptr_t)samples);
	vec_each (twin, &run->twins)
		memo_key_add(&key, *twin);
	return key;
}

static struct error *sum_periods(struct pool *pool, void *context, const void **out)
{
	const struct run *run = context;
	uint64_t *by_dso = pool_new_array(pool, uint64_t, profile_dso_count(run->profile));
	uint64_t *by_task = pool_new_array(pool, uint64_t, run->index->tasks.count);

	vec_each (group, &run->flat_samples->groups) {
		by_dso[run->index->frames.items[group->leaf].dso] += group->period;
		by_task[group->task] += group->period;
	}
	*out = pool_copy(pool, &(struct run_periods){by_dso, by_task}, sizeof(struct run_periods));
	return NULL;
}

const struct run_periods *run_periods_of(struct pool *pool, const struct run *run)
{
	struct memo_key key = samples_key(pool, run, run->flat_samples);

	return memo_value(memo_require(pool, &key, sum_periods, (void *)run));
}

static size_t block_count(const struct event_samples *samples)
{
	return (samples->count + TIME_BLOCK - 1) / TIME_BLOCK;
}

static bool is_within(struct time_block block, struct time_range range)
{
	return block.earliest >= range.first && block.latest <= range.last;
}

static void weigh_block(const struct event_samples *samples, size_t id, struct time_range range,
			struct weight *weights)
{
	/* A copy, which the compiler knows that the weights cannot change. */
	const struct event_samples own = *samples;
	struct time_block block = own.time_blocks[id];
	size_t end = LESSER((id + 1) * TIME_BLOCK, own.count);
	bool is_whole = is_within(block, range);

	job_poll();
	if (block.latest < range.first || block.earliest > range.last)
		return;
	for (size_t i = id * TIME_BLOCK; i < end; i++)
		if (is_whole || (own.times[i] >= range.first && own.times[i] <= range.last))
			weight_add(&weights[own.group_ids[i]],
				   (struct weight){1, event_samples_period(&own, i)});
}

/* Blocks in a row. Its sums are made when a range first holds all of it. */
struct segment {
	const struct event_samples *samples;
	size_t first_block, end_block;
};

static void weigh_blocks(struct segment segment, struct time_range range, struct weight *weights)
{
	for (size_t block = segment.first_block; block < segment.end_block; block++)
		weigh_block(segment.samples, block, range, weights);
}

static struct error *sum_segment(struct pool *pool, void *context, const void **out)
{
	const struct segment *segment = context;
	struct weight *weights =
		pool_new_array(pool, struct weight, segment->samples->groups.count);

	weigh_blocks(*segment, (struct time_range){0, UINT64_MAX}, weights);
	*out = weights;
	return NULL;
}

static bool holds_segment(struct time_range range, struct segment segment)
{
	for (size_t block = segment.first_block; block < segment.end_block; block++)
		if (!is_within(segment.samples->time_blocks[block], range))
			return false;
	return true;
}

static void add_segment(struct pool *pool, struct run *run, struct segment segment)
{
	struct memo_key key = samples_key(pool, run, run->samples);

	memo_key_add(&key, segment.first_block);
	const struct weight *sums = memo_value(memo_require(pool, &key, sum_segment, &segment));

	for (size_t group = 0; group < run->samples->groups.count; group++)
		weight_add(&run->weights[group], sums[group]);
}

void run_weigh_range(struct pool *pool, struct run *run, struct time_range range)
{
	SCRATCH_POOL(scratch, pool);
	const struct event_samples *samples = run->samples;
	size_t blocks = block_count(samples);
	size_t least_length = LEAST_SAMPLES_A_GROUP * samples->groups.count / TIME_BLOCK;
	size_t length = GREATER(blocks / MOST_SEGMENTS, least_length) + 1;

	for (size_t first = 0; first < blocks; first += length) {
		struct segment segment = {samples, first, LESSER(first + length, blocks)};

		if (first + length <= blocks && holds_segment(range, segment))
			add_segment(scratch, run, segment);
		else
			weigh_blocks(segment, range, run->weights);
	}
}
