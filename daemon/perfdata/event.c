#include "perfdata/event.h"

#include <inttypes.h>
#include <time.h>

enum {
	TYPE_HARDWARE,
	TYPE_SOFTWARE,
	TYPE_TRACEPOINT,
	TYPE_CACHE,
	TYPE_RAW,
	TYPE_BREAKPOINT
};
enum {
	HARDWARE_INSTRUCTIONS = 1,
	HARDWARE_BRANCHES = 4,
	SOFTWARE_CPU_CLOCK = 0,
	SOFTWARE_TASK_CLOCK = 1,
	SOFTWARE_CONTEXT_SWITCHES = 3,
	SOFTWARE_DUMMY = 9,
	SOFTWARE_BPF_OUTPUT = 10
};

static const char *plain_name(struct pool *pool, const struct event *event)
{
	static const char *const hardware[] = {"cycles",
					       "instructions",
					       "cache-references",
					       "cache-misses",
					       "branches",
					       "branch-misses",
					       "bus-cycles",
					       "stalled-cycles-frontend",
					       "stalled-cycles-backend",
					       "ref-cycles"};
	static const char *const software[] = {
		"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches"};
	/* On a hybrid CPU the upper half names the kind of core. */
	uint32_t generic = (uint32_t)event->config;

	if (event->type == TYPE_HARDWARE && generic < COUNT_OF(hardware))
		return hardware[generic];
	if (event->type == TYPE_SOFTWARE && event->config < COUNT_OF(software))
		return software[event->config];
	if (event->type == TYPE_TRACEPOINT)
		return pool_printf(pool, "tracepoint-%" PRIu64, event->config);
	if (event->type == TYPE_RAW)
		return pool_printf(pool, "r%" PRIx64, event->config);
	return pool_printf(pool, "%" PRIu32 "/config=0x%" PRIx64 "/", event->type, event->config);
}

static const char *name_with_modifiers(struct pool *pool, const struct event *event)
{
	bool limited = event->exclude_kernel || event->exclude_user;

	return pool_printf(pool, "%s%s%s%s%.*s", plain_name(pool, event),
			   limited || event->precision ? ":" : "",
			   limited && !event->exclude_kernel ? "k" : "",
			   limited && !event->exclude_user ? "u" : "", (int)event->precision,
			   "ppp");
}

static struct error *check_layout(const struct event *event)
{
	const struct {
		const char *field;
		bool used;
		uint64_t unknown;
	} checks[] = {
		{"sample_type", true, event->sample_type & ~(uint64_t)SAMPLE_KNOWN},
		{"read_format", event->sample_type & SAMPLE_READ,
		 event->read_format & ~(uint64_t)READ_KNOWN},
		{"branch_sample_type", event->sample_type & SAMPLE_BRANCH_STACK,
		 event->branch_type & ~(uint64_t)BRANCH_KNOWN},
	};

	for (size_t i = 0; i < COUNT_OF(checks); i++)
		if (checks[i].used && checks[i].unknown)
			return error_new(ERROR_UNSUPPORTED,
					 "the samples of %s have fields that this perfq does not "
					 "know (%s bits 0x%" PRIx64
					 "); record without the options that add them",
					 event->name, checks[i].field, checks[i].unknown);
	return NULL;
}

struct error *event_parse(struct pool *pool, struct cursor attr, struct event *out)
{
	struct event event = {.type = cursor_u32(&attr)};

	cursor_u32(&attr); /* size */
	event.config = cursor_u64(&attr);
	event.fixed_period = cursor_u64(&attr);
	event.sample_type = cursor_u64(&attr);
	event.read_format = cursor_u64(&attr);

	uint64_t flags = cursor_u64(&attr);

	if (attr.overrun)
		return error_new(ERROR_CORRUPT, "an event's description is too short");
	event.inherit = format_bits(flags, 1, 1, attr.swapped);
	event.exclude_user = format_bits(flags, 4, 1, attr.swapped);
	event.exclude_kernel = format_bits(flags, 5, 1, attr.swapped);
	event.precision = (unsigned)format_bits(flags, 15, 2, attr.swapped);
	event.sample_id_all = format_bits(flags, 18, 1, attr.swapped);
	event.records_switches = format_bits(flags, 26, 1, attr.swapped);
	/* An old attr ends early, and the cursor gives zeros for what it lacks. */
	cursor_take(&attr, 3, 8);
	event.branch_type = cursor_u64(&attr);
	event.user_register_mask = cursor_u64(&attr);
	event.stack_copy_size = cursor_u32(&attr);
	event.has_monotonic_times =
		cursor_u32(&attr) == CLOCK_MONOTONIC && format_bits(flags, 25, 1, attr.swapped);
	cursor_take(&attr, 3, 4); /* more registers, and a trace's watermark */
	event.max_stack = cursor_u16(&attr);
	event.is_unwound = event.stack_copy_size && event.max_stack == UNWOUND_MAX_STACK &&
			   !(event.sample_type & SAMPLE_STACK_USER);
	event.name = name_with_modifiers(pool, &event);
	TRY(check_layout(&event));
	*out = event;
	return NULL;
}

void event_recognise_off_cpu(struct event *event)
{
	if (event->type == TYPE_SOFTWARE && event->config == SOFTWARE_BPF_OUTPUT &&
	    starts_with(event->name, "offcpu-time"))
		event->wait = WAIT_OFF_CPU;
}

struct event event_derive_wait(enum wait_kind kind, const struct event *switches,
			       const struct event *stacks)
{
	static const char *const names[] = {[WAIT_BLOCKED] = "wait-time",
					    [WAIT_PREEMPTED] = "preempted-time",
					    [WAIT_IDLE] = "idle-time"};
	uint64_t of_stacks = SAMPLE_CALLCHAIN | SAMPLE_REGS_USER | SAMPLE_STACK_USER;

	return (struct event){
		.name = names[kind],
		.type = NO_ID,
		.config = kind,
		.sample_type = (switches->sample_type & (SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU)) |
			       (stacks ? stacks->sample_type & of_stacks : 0),
		.user_register_mask = stacks ? stacks->user_register_mask : 0,
		.stack_copy_size = stacks ? stacks->stack_copy_size : 0,
		.is_unwound = stacks && stacks->is_unwound,
		.wait = kind,
	};
}

bool event_is_listed(const struct event *event)
{
	return !event_is_derived(event) || event_stack_method(event) != STACKS_NONE;
}

bool event_samples_switches(const struct event *event)
{
	if (event->type == TYPE_TRACEPOINT)
		return starts_with(event->name, "sched:sched_switch");
	/* Switches happen in the kernel, so an event that leaves it out never has a sample. */
	return event->type == TYPE_SOFTWARE && event->config == SOFTWARE_CONTEXT_SWITCHES &&
	       !event->exclude_kernel;
}

bool event_is_cpu_time(const struct event *event)
{
	if (event->imported)
		return event->imported->is_cpu_time;
	return event->type == TYPE_SOFTWARE &&
	       (event->config == SOFTWARE_CPU_CLOCK || event->config == SOFTWARE_TASK_CLOCK);
}

enum event_unit event_unit(const struct event *event)
{
	if (event->imported)
		return event->imported->unit;
	return event_is_wait(event) || event_is_cpu_time(event) ? UNIT_NANOSECONDS : UNIT_EVENTS;
}

const char *event_unit_name(const struct event *event)
{
	static const char *const names[] = {
		[UNIT_EVENTS] = "events", [UNIT_NANOSECONDS] = "ns", [UNIT_BYTES] = "bytes"};

	return names[event_unit(event)];
}

bool event_is_clock(const struct event *event)
{
	return event_unit(event) == UNIT_NANOSECONDS;
}

bool event_is_dummy(const struct event *event)
{
	return event->type == TYPE_SOFTWARE && event->config == SOFTWARE_DUMMY;
}

bool event_follows_speed(const struct event *event)
{
	uint32_t generic = (uint32_t)event->config;

	if (event->imported)
		return event_is_clock(event) || same_text(event->name, "samples");
	if (event->type == TYPE_HARDWARE)
		return generic != HARDWARE_INSTRUCTIONS && generic != HARDWARE_BRANCHES;
	return event_is_clock(event) || event->type > TYPE_TRACEPOINT;
}

uint32_t event_pmu(const struct event *event)
{
	bool is_generic = event->type == TYPE_HARDWARE || event->type == TYPE_CACHE;

	return is_generic ? (uint32_t)(event->config >> 32) : 0;
}

bool event_counts_the_same(const struct event *a, const struct event *b)
{
	if (a->imported || b->imported)
		return (event_is_cpu_time(a) && event_is_cpu_time(b)) ||
		       (same_text(a->name, b->name) && event_unit(a) == event_unit(b));
	/* The kernel numbers its tracepoints and its further PMUs anew at each boot. */
	if (a->type == TYPE_TRACEPOINT || b->type == TYPE_TRACEPOINT)
		return a->type == b->type && same_text(a->name, b->name);
	if (a->type > TYPE_BREAKPOINT && b->type > TYPE_BREAKPOINT && same_text(a->name, b->name))
		return true;
	return a->type == b->type && a->config == b->config;
}

enum stack_method event_stack_method(const struct event *event)
{
	if (event->imported)
		return STACKS_IMPORTED;
	if (event->wait == WAIT_OFF_CPU && event->sample_type & SAMPLE_RAW)
		return STACKS_FRAME_POINTER;
	if (event->sample_type & SAMPLE_BRANCH_STACK && event->branch_type & BRANCH_CALL_STACK)
		return STACKS_LBR;
	if (event_copies_stacks(event) || event->is_unwound)
		return STACKS_DWARF;
	return event->sample_type & SAMPLE_CALLCHAIN ? STACKS_FRAME_POINTER : STACKS_NONE;
}

bool event_has_branch_history(const struct event *event)
{
	return event->sample_type & SAMPLE_BRANCH_STACK &&
	       !(event->branch_type & BRANCH_CALL_STACK);
}
