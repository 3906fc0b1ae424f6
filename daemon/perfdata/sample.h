/* SAMPLE records. What a decoded sample points to lies in its record, in the file's byte order. */
#pragma once

#include "perfdata/header.h"
#include "perfdata/record.h"

struct words {
	const uint8_t *bytes;
	size_t count;
};

struct sample {
	uint32_t event;
	uint32_t pid, tid, cpu; /* NO_ID if not recorded */
	uint64_t ip, time, period;
	struct words counters; /* entries of `counter_size` bytes, with the id at `counter_id_at` */
	size_t counter_size, counter_id_at;
	struct words chain;    /* innermost first */
	struct words branches; /* entries of BRANCH_ENTRY_SIZE, newest first */
	struct words registers;
	bool registers_are_64_bit;
	const uint8_t *stack;
	size_t stack_size;
	bool stack_ended_early; /* the kernel met a page that it could not read */
	/* Where the fields of the registers and the stack begin and end, if the event has both. */
	const uint8_t *snapshot, *snapshot_end;
};

struct branch_entry {
	uint64_t from, to;
	uint16_t cycles;
};

/* False if the record is too short for its fields, or of an event that the header lacks. */
bool sample_decode(const struct header *header, struct cursor body, struct sample *out);
struct branch_entry sample_branch(const struct sample *sample, size_t index, bool swapped);

/*
 * Where the fields are in the samples of most recordings: those of one event, in this machine's
 * byte order, with nothing of variable size but a callchain.
 */
struct plain_layout {
	bool applies;
	uint32_t ip, task, time, cpu, period,
		chain; /* offsets in the body; NO_ID for what it lacks */
	uint32_t size; /* without the words of the callchain */
};

struct plain_layout sample_plain_layout(const struct header *header);

/* The event of a sample or counter id, or NO_ID. */
static inline uint32_t sample_event_of_id(const struct header *header, uint64_t id)
{
	return header->recorded_events == 1 || id == 0 ? 0 : idmap_get(&header->event_of_id, id);
}
