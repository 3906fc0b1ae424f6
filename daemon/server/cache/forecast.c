#include "server/cache/forecast.h"

#include <stdatomic.h>

#include "base/budget.h"
#include "base/guard.h"
#include "base/parallel.h"
#include "import/import.h"
#include "perfdata/scan.h"
#include "profile/shard.h"

/* While a load merges, it holds each sample as it was read, and as a time and a group. */
#define LEAST_BYTES_OF_SAMPLE (sizeof(struct raw_sample) + sizeof(uint64_t) + sizeof(uint32_t))

/* A file below this part of the budget has room for too few samples to overfill it. */
enum {
	PART_WORTH_COUNTING = 2,
	PART_WORTH_COUNTING_COMPRESSED = 16
};

static void count_samples(void *context, UNUSED size_t lane, const struct batch *batch)
{
	atomic_size_t *total = context;
	struct cursor records = batch->records;
	struct record record;
	size_t count = 0;

	while (record_next(&records, &record) == FRAMING_WHOLE)
		count += record.type == RECORD_SAMPLE;
	size_t most = budget_limit() / LEAST_BYTES_OF_SAMPLE;

	if (atomic_fetch_add(total, count) + count > most)
		guard_raise(error_make_permanent(
			error_new(ERROR_MEMORY,
				  "it has too many samples for the daemon's memory budget of %zu "
				  "MiB (over %zu); restart perfqd with a larger --max-memory",
				  budget_limit() >> 20, most)));
}

/* Such samples are so large on disk that a pass would be long, and would find few. */
static bool copies_stacks(const struct header *header)
{
	vec_each (event, &header->events)
		if (event_copies_stacks(event))
			return true;
	return false;
}

struct error *forecast_load(const struct recording *recording)
{
	uint64_t size = 0;

	vec_each (part, &recording->parts)
		size += part->file.identity.size;
	if (size < budget_limit() / PART_WORTH_COUNTING_COMPRESSED || import_applies(recording))
		return NULL;
	SCRATCH_POOL(scratch, recording->pool);
	struct header header;
	struct scan_outcome outcome;
	atomic_size_t total = 0;
	struct scan_plan plan = {recording,	     &header,	    "count",
				 parallel_threads(), count_samples, &total};

	TRY(header_read(scratch, recording, &header));
	if (copies_stacks(&header) ||
	    (!header.is_compressed && size < budget_limit() / PART_WORTH_COUNTING))
		return NULL;
	return scan_records(scratch, &plan, &outcome);
}
