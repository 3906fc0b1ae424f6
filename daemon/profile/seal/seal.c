#include "profile/seal/seal.h"

#include "base/guard.h"
#include "base/parallel.h"
#include "perfdata/spool.h"
#include "profile/deep.h"
#include "profile/seal/kept_names.h"
#include "profile/seal/runtime_files.h"

/* Stands in a chain for an address at which nothing is mapped, which may be the program's data. */
#define UNMAPPED_ADDRESS 1

struct sealing_lane {
	struct stack_walker *walker;
	struct chain chain;
};

struct sealed_batch {
	size_t number;
	struct buffer records; /* its pool is the batch's own */
};

struct sealing {
	const struct seal_order *order;
	const struct header *header;
	const struct deep_plan *plan;
	uint64_t exec_time;
	struct sealing_lane *lanes[PARALLEL_MAX_THREADS];

	pthread_mutex_t lock; /* for the rest */
	struct pool *pool;
	size_t next_batch;
	VEC(struct sealed_batch) waiting; /* for an earlier batch to be written */
};

/* perf gives the time 0 to what it says of a process as it attaches. Returns 0 if there is none. */
static uint64_t first_renaming(const struct profile *profile, uint32_t tid)
{
	const struct history *history = &profile->history;
	uint32_t thread = idmap_get(&history->threads.by_number, tid);

	if (thread == NO_ID || !tid || !profile->header.timed)
		return 0;
	vec_each (state, &history->threads.states.items[thread])
		if (state->since && history->changes.items[state->since - 1].order)
			return history->changes.items[state->since - 1].order;
	return 0;
}

static bool precedes_command(const struct sealing *sealing, uint32_t pid, uint64_t time)
{
	return pid == sealing->order->command_pid && time < sealing->exec_time;
}

/* Losses are always kept, as they are reported after the fact. */
static bool is_dropped(const struct sealing *sealing, struct record record)
{
	if (record.type >= RECORD_ATTR || record.type == RECORD_LOST ||
	    record.type == RECORD_LOST_SAMPLES)
		return spool_is_description(record.type);
	struct trailer trailer = change_take_trailer(sealing->header, &record.body);
	bool begins_with_pid = record.type == RECORD_MMAP || record.type == RECORD_MMAP2 ||
			       record.type == RECORD_COMM || record.type == RECORD_FORK;

	return precedes_command(sealing, begins_with_pid ? cursor_u32(&record.body) : trailer.pid,
				trailer.time);
}

/* Without times, a sample gets the maps that its process had at the end. */
static struct instant instant_of(const struct sealing *sealing, const struct sample *sample)
{
	return (struct instant){sealing->header->timed ? sample->time : UINT64_MAX, UINT64_MAX};
}

static void add_unwound(const struct sealing *sealing, struct sealing_lane *lane,
			struct record record, const struct sample *sample, struct buffer *out)
{
	const uint8_t *start = record.body.at - RECORD_HEADER_SIZE;
	const uint8_t *chain_start = sample->chain.bytes - 8;
	const uint8_t *chain_end = sample->chain.bytes + 8 * sample->chain.count;
	size_t other_bytes = (size_t)((chain_start - start) + (sample->snapshot - chain_end) +
				      (record.body.end - sample->snapshot_end));
	struct chain *chain = &lane->chain;
	size_t at = out->count;

	chain_from_sample(chain, sealing->header, sample, record.misc);
	stack_walker_unwind(lane->walker, sealing->header, sample, instant_of(sealing, sample),
			    chain);
	for (size_t i = 1; i < chain->depth; i++)
		if (chain->modes[i] == MODE_USER &&
		    !stack_walker_is_mapped(lane->walker, chain->addresses[i]))
			chain->addresses[i] = UNMAPPED_ADDRESS;
	buffer_add(out, start, (size_t)(chain_start - start));
	chain_write_unwound(chain, UINT16_MAX - other_bytes, out);
	buffer_add(out, chain_end, (size_t)(sample->snapshot - chain_end));
	buffer_add(out, sample->snapshot_end, (size_t)(record.body.end - sample->snapshot_end));
	writer_set_record_header(out->items + at, record.type, record.misc, out->count - at);
}

static void add_as_it_is(struct record record, struct buffer *out)
{
	buffer_add(out, record.body.at - RECORD_HEADER_SIZE,
		   RECORD_HEADER_SIZE + cursor_left(&record.body));
}

/* In code without frame pointers, the kernel takes any word of memory for a return address. */
static void add_walked(const struct sealing *sealing, struct sealing_lane *lane,
		       struct record record, const struct sample *sample, struct buffer *out)
{
	size_t user_frames = 0;
	bool is_user = false;

	add_as_it_is(record, out);
	stack_walker_enter(lane->walker, sample->pid, instant_of(sealing, sample));
	for (size_t i = 0; i < sample->chain.count; i++) {
		const uint8_t *place = sample->chain.bytes + 8 * i;
		uint64_t word = load_u64(place, false);

		if (word >= CHAIN_FIRST_MARKER)
			is_user = word == CHAIN_USER;
		else if (is_user && user_frames++ && word &&
			 !stack_walker_is_mapped(lane->walker, word - 1))
			memcpy(out->items + out->count - (record.body.end - place),
			       &(uint64_t){UNMAPPED_ADDRESS + 1}, 8);
	}
}

/* A sample that cannot be decoded may hold a stack, so it is dropped. */
static void add_sample(const struct sealing *sealing, struct sealing_lane *lane,
		       struct record record, struct buffer *out)
{
	struct sample sample;

	if (!sample_decode(sealing->header, record.body, &sample) ||
	    precedes_command(sealing, sample.pid, sample.time))
		return;
	if (event_copies_stacks(&sealing->header->events.items[sample.event]))
		add_unwound(sealing, lane, record, &sample, out);
	else
		add_walked(sealing, lane, record, &sample, out);
}

static void write_in_order(struct sealing *sealing, struct sealed_batch sealed)
{
	guard_lock(&sealing->lock);
	vec_push(sealing->pool, &sealing->waiting, sealed);
	for (size_t i = 0; i < sealing->waiting.count;) {
		struct sealed_batch *batch = &sealing->waiting.items[i++];

		if (batch->number != sealing->next_batch)
			continue;
		struct error *error = writer_put(sealing->order->output, batch->records.items,
						 batch->records.count);

		if (error)
			guard_raise(error);
		pool_destroy(batch->records.pool);
		*batch = sealing->waiting.items[--sealing->waiting.count];
		sealing->next_batch++;
		i = 0;
	}
	guard_unlock(&sealing->lock);
}

static void seal_batch(void *context, size_t lane_number, const struct batch *batch)
{
	struct sealing *sealing = context;
	struct sealing_lane *lane = sealing->lanes[lane_number];
	struct sealed_batch sealed = {batch->number, {.pool = pool_create(sealing->pool)}};
	struct cursor records = batch->records;
	struct record record;

	while (record_next(&records, &record) == FRAMING_WHOLE) {
		if (record.type == RECORD_SAMPLE)
			add_sample(sealing, lane, record, &sealed.records);
		else if (!is_dropped(sealing, record))
			add_as_it_is(record, &sealed.records);
	}
	write_in_order(sealing, sealed);
}

static struct error *write_records(struct sealing *sealing, const struct recording *spool)
{
	struct scan_plan plan = {spool,	     sealing->header, "seal", parallel_threads(),
				 seal_batch, sealing};
	struct scan_outcome outcome;

	vec_each (event, &sealing->header->events)
		if (event_copies_stacks(event) && !(event->sample_type & SAMPLE_CALLCHAIN))
			return error_new(
				ERROR_UNSUPPORTED,
				"%s copies stacks but has no call chains; record with --raw",
				event->name);
	for (size_t i = 0; i < plan.lanes; i++) {
		struct pool *pool = pool_create(sealing->pool);

		sealing->lanes[i] = pool_new(pool, struct sealing_lane);
		sealing->lanes[i]->walker = stack_walker_create(pool, sealing->plan);
	}
	return scan_records(pool_create(sealing->pool), &plan, &outcome);
}

struct error *seal_recording(struct pool *pool, const struct seal_order *order)
{
	const struct symbol_options options = {.kallsyms = order->kallsyms};
	struct recording *spool;
	struct profile *profile;
	struct file_writer *writer;

	TRY(spool_open(pool, order->spool, &spool));
	TRY(profile_load(pool, spool, &options, &profile));

	struct claims *claims = claims_for(profile, &options);
	struct sealing sealing = {order,
				  &profile->header,
				  deep_plan_create(pool, profile, claims),
				  first_renaming(profile, order->command_pid),
				  .lock = PTHREAD_MUTEX_INITIALIZER,
				  .pool = pool_create(pool)};

	TRY(writer_begin(pool, spool, order->output, &writer));
	TRY(write_records(&sealing, spool));
	writer_set_command(writer, order->command_words);
	writer_set_sample_times(writer, GREATER(profile->index->first_time, sealing.exec_time),
				profile->index->last_time);
	kept_names_add(pool, profile, claims, order->kallsyms, writer);
	runtime_files_keep(pool, profile, claims, writer);
	TRY(writer_finish(writer));
	if (order->removes_runtime_files)
		runtime_files_remove(pool, profile, claims);
	return NULL;
}
