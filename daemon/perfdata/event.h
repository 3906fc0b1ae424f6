/* What was counted, and which fields its samples have. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "perfdata/format.h"

enum stack_method {
	STACKS_NONE,
	STACKS_FRAME_POINTER,
	STACKS_DWARF,
	STACKS_LBR,
	STACKS_IMPORTED,
};

/* Of the events whose samples are waits: each was measured, and its period is its length. */
enum wait_kind {
	WAIT_NONE,
	WAIT_OFF_CPU, /* of `perf record --off-cpu` */
	/* These are derived from switch records. */
	WAIT_BLOCKED,
	WAIT_PREEMPTED,
	WAIT_IDLE,
};

enum {
	/* kernel.perf_event_max_stack, unless it was changed. */
	USUAL_MAX_STACK = 127,
	/* With a size for copies of the stack but no such copies, this marks an unwound event. */
	UNWOUND_MAX_STACK = UINT16_MAX,
};

enum event_unit {
	UNIT_EVENTS,
	UNIT_NANOSECONDS,
	UNIT_BYTES,
};

/* What a profile of another format says of one of its events. */
struct imported_event {
	enum event_unit unit;
	bool is_cpu_time;
	/* It counts the samples or objects of another event, and is shown only when asked for. */
	bool is_a_count;
	/* It is an amount at one moment, such as memory in use, and does not grow with time. */
	bool is_a_level;
	/* The number of samples behind its values is unknown, and so is its sampling error. */
	bool lacks_sample_counts;
};

struct event {
	const char *name;
	const struct imported_event *imported; /* NULL for an event of perf's */
	uint32_t type;
	uint64_t config;
	uint64_t fixed_period; /* the weight of a sample that has none of its own */
	uint64_t sample_type, read_format, branch_type, user_register_mask;
	bool inherit, exclude_user, exclude_kernel, sample_id_all, records_switches;
	enum wait_kind wait;
	unsigned precision;
	uint16_t max_stack;	  /* 0 if only the kernel's limit applies */
	bool has_monotonic_times; /* recorded with `-k mono` */
	uint32_t stack_copy_size; /* as it was recorded */
	bool is_unwound;	  /* sealing has turned its copies of the stack into call chains */
};

/* Reads a perf_event_attr of any size. It names the event, until the file gives a better name. */
struct error *event_parse(struct pool *pool, struct cursor attr, struct event *out);

/* Call it once the event has its final name, which alone marks an off-CPU event. */
void event_recognise_off_cpu(struct event *event);
/* An event for waits. `stacks` is the event that samples each switch-out, or NULL. */
struct event event_derive_wait(enum wait_kind kind, const struct event *switches,
			       const struct event *stacks);

static inline bool event_is_wait(const struct event *event)
{
	return event->wait != WAIT_NONE;
}

static inline bool event_is_derived(const struct event *event)
{
	return event->wait >= WAIT_BLOCKED;
}

static inline bool event_copies_stacks(const struct event *event)
{
	return event->sample_type & SAMPLE_REGS_USER && event->sample_type & SAMPLE_STACK_USER;
}

/* A derived event without stacks says too little to be offered, and is only found by its name. */
bool event_is_listed(const struct event *event);
/* Whether its samples are taken as a thread is switched out. */
bool event_samples_switches(const struct event *event);
/* Whether its periods are nanoseconds. */
bool event_is_clock(const struct event *event);
bool event_is_cpu_time(const struct event *event);
enum event_unit event_unit(const struct event *event);
/* As replies give it: "events", "ns" or "bytes". */
const char *event_unit_name(const struct event *event);
/* The event that carries only mappings, and counts nothing. */
bool event_is_dummy(const struct event *event);
/* Whether a slower machine gives more of it, as of time and cycles, but not of instructions. */
bool event_follows_speed(const struct event *event);
/* On a hybrid CPU, the number of the kind of core that counts a generic event; otherwise 0. */
uint32_t event_pmu(const struct event *event);
/* Whether the two count the same thing, whatever their modifiers and periods. */
bool event_counts_the_same(const struct event *a, const struct event *b);
enum stack_method event_stack_method(const struct event *event);
/* Whether its branch stacks are a history of taken branches, and not open calls. */
bool event_has_branch_history(const struct event *event);
