#include "profile/collect.h"

#include "base/hash.h"
#include "base/parallel.h"
#include "profile/change_list.h"

/* The timer ticks at least 100 times a second, and a tick can be a little late. */
#define LONGEST_TICK_NS 11000000

struct lanes {
	struct pool *pool;
	const struct header *header;
	struct pass_kind pass;
	struct shard *shards[PARALLEL_MAX_THREADS];
};

static void visit(void *context, size_t lane, const struct batch *batch)
{
	struct lanes *lanes = context;

	if (!lanes->shards[lane])
		lanes->shards[lane] = shard_create(lanes->pool, lanes->header, lanes->pass);
	shard_take_batch(lanes->shards[lane], batch);
}

static int compare_batches(const void *a, const void *b)
{
	return COMPARE(((const struct collected_batch *)a)->mark->number,
		       ((const struct collected_batch *)b)->mark->number);
}

static void add_shard(struct pool *pool, struct collection *collection, struct shard *shard)
{
	struct tally *tally = &collection->tally;

	shard_finish(shard);
	for (size_t i = 0; i + 1 < shard->marks.count; i++)
		vec_push(pool, &collection->batches,
			 (struct collected_batch){collection->shard_count, &shard->marks.items[i]});
	collection->shards[collection->shard_count++] = shard;
	tally->sample_records += shard->tally.sample_records;
	tally->lost_records += shard->tally.lost_records;
	tally->lost_samples += shard->tally.lost_samples;
	tally->damaged_records += shard->tally.damaged_records;
	tally->trace_bytes += shard->tally.trace_bytes;
}

static int compare_throttles(const void *left, const void *right)
{
	const struct throttle *a = left, *b = right;

	if (a->stream != b->stream)
		return COMPARE(a->stream, b->stream);
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->stops, b->stops);
}

/* A thread that leaves the CPU while throttled is started again only when it comes back. */
static uint64_t sum_throttled_time(struct pool *pool, const struct collection *collection)
{
	SCRATCH_POOL(scratch, pool);
	VEC(struct throttle) all = {0};
	uint64_t sum = 0;

	for (size_t shard = 0; shard < collection->shard_count; shard++)
		vec_each (throttle, &collection->shards[shard]->throttles)
			vec_push(scratch, &all, *throttle);
	vec_sort(&all, compare_throttles);
	for (size_t i = 1; i < all.count; i++) {
		const struct throttle *stop = &all.items[i - 1], *start = &all.items[i];

		if (stop->stops && !start->stops && stop->stream == start->stream &&
		    start->time - stop->time <= LONGEST_TICK_NS)
			sum += start->time - stop->time;
	}
	return sum;
}

struct error *collect_records(struct pool *pool, const struct recording *recording,
			      const struct header *header, struct pass_kind pass,
			      struct collection *out)
{
	struct lanes lanes = {pool, header, pass, {NULL}};
	struct scan_plan plan = {recording,	     header, pass.deep ? "stacks" : "load",
				 parallel_threads(), visit,  &lanes};

	*out = (struct collection){.header = header,
				   .shards = pool_new_array(pool, struct shard *, plan.lanes)};
	TRY(scan_records(pool, &plan, &out->outcome));
	out->tally.trace_bytes = out->outcome.trace_bytes;
	for (size_t lane = 0; lane < plan.lanes; lane++)
		if (lanes.shards[lane])
			add_shard(pool, out, lanes.shards[lane]);
	out->tally.throttled_ns = sum_throttled_time(pool, out);
	vec_sort(&out->batches, compare_batches);
	return NULL;
}

static int compare_changes(const void *left, const void *right)
{
	const struct ordered_change *a = left, *b = right;
	int order = instant_compare(a->when, b->when);

	return order ? order : COMPARE(a->position, b->position);
}

void collect_history(struct pool *scratch, const struct collection *collection, const char *symfs,
		     struct history *history)
{
	change_list changes = {0};

	vec_each (batch, &collection->batches) {
		struct raw_change *raw = collection->shards[batch->shard]->changes.items;

		for (size_t i = batch->mark->changes; i < batch->mark[1].changes; i++) {
			struct instant when =
				shard_instant(collection->header, raw[i].change.time,
					      batch->mark->number, raw[i].samples_before);

			history->times_hash = hash_words(raw[i].change.time, history->times_hash);
			vec_push(scratch, &changes,
				 (struct ordered_change){when, changes.count, &raw[i].change});
		}
	}
	changes_add_jit_code(scratch, collection->header, symfs, history->times_hash, &changes);
	vec_sort(&changes, compare_changes);
	changes_infer_moved_text(scratch, &changes);
	vec_each (ordered, &changes)
		history_apply(history, ordered->change, ordered->when);
	history_seal(history, collection->header);
}
