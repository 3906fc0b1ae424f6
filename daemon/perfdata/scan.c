#include "perfdata/scan.h"

#include "base/guard.h"
#include "base/job.h"
#include "base/parallel.h"
#include "perfdata/inflate.h"
#include "perfdata/mapping.h"

enum {
	BATCH_SIZE = 1 << 20,
	INFLATE_STEP = 128 << 10,
	/* Stack copies, which compress best, shrink about a hundredfold. */
	MAX_INFLATION = 2000,
	ALWAYS_INFLATED = 256 << 20,
};

struct scan {
	const struct scan_plan *plan;
	struct pool *pool;
	struct mapping *files;
	atomic_bool failed;

	pthread_mutex_t lock; /* for the rest */
	struct scan_outcome outcome;
	size_t next_part, batches;
	struct cursor unread;
	uint64_t later_bytes; /* in the parts after this one */
	struct pool *part_pool;
	struct inflater *inflater; /* from the part's first compressed record on */
	struct buffer partial;	   /* the start of an inner record whose rest is still to come */
	uint64_t inflated;
};

struct lane {
	struct scan *scan;
	size_t number;
	struct buffer buffer;
	const uint8_t *read_from, *read_to; /* what the batch took from the file */
};

static void abandon_part(struct scan *scan)
{
	scan->outcome.damaged = true;
	scan->outcome.unread_bytes += cursor_left(&scan->unread);
	scan->unread.at = scan->unread.end;
	scan->inflater = NULL;
}

static bool part_has_more(const struct scan *scan)
{
	return cursor_left(&scan->unread) || (scan->inflater && inflater_has_more(scan->inflater));
}

static bool open_next_part(struct scan *scan)
{
	const struct header *header = scan->plan->header;

	scan->outcome.damaged |= scan->partial.count > 0;
	scan->partial.count = 0;
	scan->inflater = NULL;
	pool_destroy(TAKE(scan->part_pool));
	if (scan->next_part == scan->plan->recording->parts.count)
		return false;

	struct mapping file = scan->files[scan->next_part];

	scan->later_bytes -= file.size;
	if (scan->next_part++ == 0)
		file = (struct mapping){file.bytes + header->data_offset,
					header->data_end - header->data_offset};
	scan->unread = cursor_over(file.bytes, file.size, header->swapped);
	return true;
}

/*
 * Each header says where the next is, so the walk would wait on memory at every step. A record that
 * outruns the window holds a copy of a stack, which is not worth fetching.
 */
static inline uintptr_t fetch_ahead(const uint8_t *record, uintptr_t fetched)
{
	enum {
		LINE = 64,
		WINDOW = 2048
	};
	uintptr_t at = (uintptr_t)record;

	if (fetched < at)
		return at + WINDOW;
	for (; fetched < at + WINDOW; fetched += LINE)
		__builtin_prefetch(record + (fetched - at));
	return fetched;
}

/* Takes records that can be used where they lie, and stops before a compressed one. */
static struct cursor take_in_place(struct scan *scan)
{
	struct cursor batch = scan->unread, unread = scan->unread;
	enum framing framing = FRAMING_WHOLE;
	uintptr_t fetched = 0;
	struct record record;

	batch.end = batch.at;
	while (cursor_left(&unread) && cursor_left(&batch) < BATCH_SIZE) {
		fetched = fetch_ahead(unread.at, fetched);
		framing = record_next(&unread, &record);
		if (framing != FRAMING_WHOLE)
			break;
		if (record_is_compressed(&record)) {
			scan->outcome.compressed = true;
			scan->part_pool = pool_create(scan->pool);
			scan->inflater = inflater_create(scan->part_pool);
			break;
		}
		batch.end = unread.at;
	}
	scan->unread.at = batch.end;
	if (framing != FRAMING_WHOLE)
		abandon_part(scan);
	return batch;
}

/* Inflates a little more, and leaves only whole records in `out`. */
static void inflate_step(struct scan *scan, struct buffer *out)
{
	size_t whole = out->count;
	uint64_t limit = ALWAYS_INFLATED + MAX_INFLATION * scan->plan->recording->identity.size;
	enum framing framing;
	struct record record;

	buffer_add(out, scan->partial.items, scan->partial.count);

	bool sound = inflater_drain(scan->inflater, out, INFLATE_STEP);
	struct cursor inner =
		cursor_over(out->items + whole, out->count - whole, scan->unread.swapped);

	scan->inflated += cursor_left(&inner) - scan->partial.count;
	if (scan->inflated > limit && !scan->plan->recording->is_spool)
		guard_raise(error_new(
			ERROR_LIMIT,
			"%s decompresses to more than %d times its size, which is the limit",
			scan->plan->recording->path, MAX_INFLATION));
	while ((framing = record_next(&inner, &record)) == FRAMING_WHOLE)
		continue;
	out->count -= cursor_left(&inner);
	scan->partial.count = 0;
	if (!sound || framing == FRAMING_GARBAGE || cursor_left(&inner) > BATCH_SIZE)
		abandon_part(scan);
	else
		buffer_add(&scan->partial, inner.at, cursor_left(&inner));
}

static struct cursor take_inflated(struct scan *scan, struct buffer *out)
{
	out->count = 0;
	vec_reserve(out->pool, out, BATCH_SIZE + 2 * INFLATE_STEP);
	while (out->count < BATCH_SIZE && part_has_more(scan)) {
		struct record record;

		if (inflater_has_more(scan->inflater))
			inflate_step(scan, out);
		else if (record_next(&scan->unread, &record) != FRAMING_WHOLE)
			abandon_part(scan);
		else if (record_is_compressed(&record))
			inflater_feed(scan->inflater, record);
		else if (record.type < RECORD_ATTR)
			buffer_add(out, record.body.at - RECORD_HEADER_SIZE,
				   cursor_left(&record.body) + RECORD_HEADER_SIZE);
		else if (record.type == RECORD_AUXTRACE)
			scan->outcome.trace_bytes += cursor_u64(&record.body);
	}
	return cursor_over(out->items, out->count, scan->unread.swapped);
}

static bool take_batch(struct lane *lane, struct batch *batch, uint64_t *bytes_left)
{
	struct scan *scan = lane->scan;

	while (!part_has_more(scan))
		if (!open_next_part(scan))
			return false;
	lane->read_from = scan->unread.at;
	batch->number = scan->batches++;
	batch->records = scan->inflater ? take_inflated(scan, &lane->buffer) : take_in_place(scan);
	lane->read_to = scan->unread.at;
	*bytes_left = scan->later_bytes + cursor_left(&scan->unread);
	return true;
}

static struct error *visit_batches(void *argument)
{
	struct lane *lane = argument;
	struct scan *scan = lane->scan;
	const struct scan_plan *plan = scan->plan;
	uint64_t total = plan->recording->identity.size, left;
	struct batch batch;

	for (;;) {
		guard_lock(&scan->lock);
		/* A fault in here leaves the state half-changed, and this flag set. */
		bool taken = !atomic_exchange(&scan->failed, true);

		if (taken) {
			taken = take_batch(lane, &batch, &left);
			scan->failed = false;
		}
		guard_unlock(&scan->lock);
		if (!taken)
			return NULL;
		plan->visit(plan->context, lane->number, &batch);
		mapping_release(lane->read_from, lane->read_to);
		job_progress(plan->stage, plan->recording->path, total - left, total);
	}
}

static struct error *run_lane(void *context, size_t number)
{
	struct scan *scan = context;
	SCRATCH_POOL(scratch, scan->pool);
	struct lane lane = {scan, number, .buffer.pool = scratch};
	struct error *error = guard_run_mapped(scan->plan->recording->path, visit_batches, &lane);

	if (error) {
		guard_lock(&scan->lock);
		scan->failed = true;
		guard_unlock(&scan->lock);
	}
	return error;
}

struct error *scan_records(struct pool *pool, const struct scan_plan *plan,
			   struct scan_outcome *out)
{
	SCRATCH_POOL(scratch, pool);
	const struct recording *recording = plan->recording;
	bool may_grow = plan->header->state == HEADER_UNFINISHED || plan->header->is_pipe;
	const uint64_t *mark = may_grow ? &plan->header->mark : NULL;
	struct scan scan = {
		.plan = plan,
		.pool = scratch,
		.files = pool_new_array(scratch, struct mapping, recording->parts.count),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.later_bytes = recording->identity.size,
		.partial.pool = scratch,
	};

	TRY(recording_check_unchanged(recording, mark));
	for (size_t i = 0; i < recording->parts.count; i++)
		TRY(mapping_create(scratch, &recording->parts.items[i], &scan.files[i]));
	TRY(parallel_for(plan->lanes, run_lane, &scan));
	*out = scan.outcome;
	return recording_check_unchanged(recording, mark);
}
