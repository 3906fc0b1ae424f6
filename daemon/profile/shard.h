/*
 * What one thread of the scan collects. Mappings may come later in the file than their samples, so
 * its stacks hold run-time addresses. The first level of each stack is the pid.
 */
#pragma once

#include "perfdata/scan.h"
#include "perfdata/switch.h"
#include "profile/stack_walker.h"

struct raw_address {
	uint64_t address;
	enum address_mode mode;
};

struct raw_group {
	uint64_t counter; /* the id of a counter, if `period` is its reading and not a weight */
	uint64_t cookie;
	uint32_t stack, event, pid, tid, cpu;
	uint8_t cut;
	bool reads_counter, deferred;
};

/* A period from this up is in the shard's `wide_periods`. */
#define WIDE_PERIOD UINT32_MAX

struct raw_sample {
	uint64_t time;
	uint32_t period, group;
};

struct raw_change {
	struct change change;
	size_t samples_before; /* in its batch */
};

struct raw_deferred {
	uint64_t cookie;
	uint32_t tid, stack;
};

/* The kernel stops an event that samples too often, and starts it again at the next timer tick. */
struct throttle {
	uint64_t time, stream;
	bool stops;
};

/* Where a batch's items begin in the shard's lists. They end where the next batch's begin. */
struct batch_mark {
	size_t number, samples, wide_periods, changes, branches, switches;
};

/* Counts of what the scan met, which the warnings about losses are made from. */
struct tally {
	uint64_t sample_records, lost_records, lost_samples, damaged_records, trace_bytes;
	uint64_t throttled_ns; /* summed over the CPUs */
};

struct pass_kind {
	const struct deep_plan *deep; /* NULL in the first pass */
	bool skips_stacks;
};

struct shard {
	struct pool *pool;
	const struct header *header;
	struct pass_kind pass;

	VEC(struct raw_address) addresses;
	struct trie stacks;
	VEC(struct raw_group) groups;
	VEC(struct raw_sample) samples;
	VEC(uint64_t) wide_periods;
	id_vec branch_counts;	     /* by sample, in a deep pass */
	VEC(struct branch) branches; /* of address ids, not frames */
	VEC(struct raw_change) changes;
	VEC(struct task_switch) switches;
	VEC(struct raw_deferred) deferred;
	VEC(struct throttle) throttles;
	VEC(struct batch_mark) marks; /* and one more for the end, after shard_finish() */
	size_t *samples_of_event;
	struct tally tally;

	struct shard_work *work;
};

struct shard *shard_create(struct pool *parent, const struct header *header, struct pass_kind pass);
void shard_take_batch(struct shard *shard, const struct batch *batch);
void shard_finish(struct shard *shard);

/* The instant of a sample, or of a change that comes just before that sample in the file. */
static inline struct instant shard_instant(const struct header *header, uint64_t time, size_t batch,
					   size_t samples_before)
{
	uint64_t place = (uint64_t)batch << 32 | samples_before;

	return (struct instant){header->timed ? time : place, place};
}
