/* Sums the samples of each side by stream. */
#include "query/streams/streams.h"

#include "base/job.h"
#include "base/parallel.h"
#include "query/streams/path.h"

enum {
	SAMPLES_BETWEEN_POLLS = 64
};

static void add_path(struct stream_side *side, const struct path *path, struct weight weight)
{
	uint32_t id = interner_add(&side->keys, path->key, (path->count + 1) * sizeof(*path->key));

	if (id == side->streams.count)
		vec_push(side->pool, &side->streams,
			 (struct stream){(const uint32_t *)interner_get(&side->keys, id) + 1,
					 .count = (uint32_t)path->count, .is_loop = path->key[0]});

	struct stream *stream = &side->streams.items[id];

	weight_add(&stream->weight, weight);
	stream->cycles += path->cycles;
	stream->timed_samples += path->cycles > 0;
	for (size_t i = 0; i < path->count; i++) {
		if (!path->marks[i])
			continue;
		if (!stream->marks)
			stream->marks = pool_new_array(side->pool, uint8_t, path->count);
		stream->marks[i] |= path->marks[i];
		stream->all_marks |= path->marks[i];
	}
}

static void add_branch_samples(struct stream_side *side, const struct flow_run *own,
			       size_t most_branches, struct path *path)
{
	const struct event_samples *samples = own->run->samples;

	for (size_t sample = 0; sample < samples->count; sample++) {
		size_t first = samples->branch_starts[sample];
		size_t count = LESSER(samples->branch_starts[sample + 1] - first, most_branches);

		if (sample % SAMPLES_BETWEEN_POLLS == 0)
			job_poll();
		if (!run_selects(own->run, sample))
			continue;
		if (count)
			path_of_branches(path, own, samples->branches.items + first, count);
		else
			path_of_frame(path, own,
				      samples->groups.items[samples->group_ids[sample]].leaf);
		add_path(side, path, (struct weight){1, event_samples_period(samples, sample)});
	}
}

static void add_stacks(struct stream_side *side, const struct flow_run *own, struct path *path)
{
	const struct weight *weights = run_stack_weights(path->pool, own->run);

	for (uint32_t node = TRIE_ROOT + 1; node < own->run->stacks->nodes.count; node++) {
		if (!weights[node].samples)
			continue;
		job_poll();
		path_of_stack(path, own, node);
		add_path(side, path, weights[node]);
	}
}

static void gather_side(void *context, size_t index)
{
	struct streams *streams = context;
	const struct query *query = streams->flow->query;
	uint32_t max_stack = query->request->max_stack;
	struct pool *pool = pool_create(query->pool);
	SCRATCH_POOL(scratch, pool);
	struct stream_side side = {pool, .keys = interner_in(pool)};
	struct path path = {.pool = scratch};

	for (const struct flow_run *own = streams->flow->runs;
	     own < streams->flow->runs + query->run_count; own++) {
		if (own->run->side != index)
			continue;
		if (query->uses_branches)
			add_branch_samples(&side, own, max_stack ? max_stack : SIZE_MAX, &path);
		else
			add_stacks(&side, own, &path);
	}
	streams->sides[index] = side;
}

void streams_gather(struct streams *streams)
{
	parallel_each(FLOW_SIDES, gather_side, streams);
}
