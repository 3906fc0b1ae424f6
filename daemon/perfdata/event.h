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
};

struct event {
	const char *name;
	uint32_t type;
	uint64_t config;
	uint64_t fixed_period; /* the weight of a sample that has none of its own */
	uint64_t sample_type, read_format, branch_type, user_register_mask;
	bool inherit, exclude_user, exclude_kernel, sample_id_all;
	unsigned precision;
};

/* Reads a perf_event_attr of any size. It names the event, until the file gives a better name. */
struct error *event_parse(struct pool *pool, struct cursor attr, struct event *out);

/* Whether its periods are nanoseconds. */
bool event_is_clock(const struct event *event);
/* The event that carries only mappings, and counts nothing. */
bool event_is_dummy(const struct event *event);
/* Whether the two count the same thing, whatever their modifiers and periods. */
bool event_counts_the_same(const struct event *a, const struct event *b);
enum stack_method event_stack_method(const struct event *event);
/* Whether its branch stacks are a history of taken branches, and not open calls. */
bool event_has_branch_history(const struct event *event);
