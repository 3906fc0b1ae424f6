#include "perfdata/sample.h"

enum {
	REGISTERS_64_BIT = 2
};

static inline struct words take_words(struct cursor *body, uint64_t count, size_t size)
{
	const uint8_t *bytes = cursor_take(body, count, size);

	return (struct words){bytes, bytes ? count : 0};
}

static inline void skip_word_if(struct cursor *body, uint64_t present)
{
	if (present)
		cursor_take(body, 1, 8);
}

static void decode_counters(uint64_t format, struct cursor *body, struct sample *sample)
{
	size_t times =
		(size_t)__builtin_popcountll(format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
	size_t words = 1 + (size_t)__builtin_popcountll(format & (READ_ID | READ_LOST));
	uint64_t count = 1;

	/* A group has its times once, in front; a single counter has them after its value. */
	if (format & READ_GROUP) {
		count = cursor_u64(body);
		cursor_take(body, times, 8);
		times = 0;
	}
	sample->counter_size = 8 * (words + times);
	sample->counter_id_at = 8 * (1 + times);
	sample->counters = take_words(body, count, sample->counter_size);
	if (!(format & READ_ID))
		sample->counters.count = 0;
}

static void decode_branches(uint64_t branch_type, struct cursor *body, struct sample *sample)
{
	uint64_t count = cursor_u64(body);

	skip_word_if(body, branch_type & BRANCH_HW_INDEX);
	sample->branches = take_words(body, count, BRANCH_ENTRY_SIZE);
	if (branch_type & BRANCH_COUNTERS)
		cursor_take(body, count, 8);
}

static void decode_registers(uint64_t mask, struct cursor *body, struct sample *sample)
{
	uint64_t abi = cursor_u64(body);

	sample->registers_are_64_bit = abi == REGISTERS_64_BIT;
	if (abi)
		sample->registers = take_words(body, (uint64_t)__builtin_popcountll(mask), 8);
}

static void decode_stack(struct cursor *body, struct sample *sample)
{
	uint64_t size = cursor_u64(body);

	if (!size)
		return;
	sample->stack = cursor_take(body, size, 1);

	uint64_t used = cursor_u64(body);

	sample->stack_size = LESSER(used, size);
	sample->stack_ended_early = used < size;
}

/* Newer off-CPU samples have their task, period and stack here, and junk in the usual fields. */
static bool decode_off_cpu(struct cursor raw, struct sample *sample)
{
	sample->pid = cursor_u32(&raw);
	sample->tid = cursor_u32(&raw);
	sample->period = cursor_u64(&raw);
	sample->chain = take_words(&raw, cursor_u64(&raw), 8);
	/* The first word of the stack is its context marker. */
	sample->ip = sample->chain.count > 1 ? load_u64(sample->chain.bytes + 8, raw.swapped) : 0;
	return !raw.overrun;
}

static uint32_t find_event(const struct header *header, struct cursor body)
{
	if (header->recorded_events == 1)
		return 0;
	cursor_take(&body, header->sample_id_word, 8);
	return sample_event_of_id(header, cursor_u64(&body));
}

bool sample_decode(const struct header *header, struct cursor body, struct sample *out)
{
	out->event = find_event(header, body);
	if (out->event == NO_ID)
		return false;

	const struct event *event = &header->events.items[out->event];
	uint64_t type = event->sample_type;

	skip_word_if(&body, type & SAMPLE_IDENTIFIER);
	out->ip = type & SAMPLE_IP ? cursor_u64(&body) : 0;
	out->pid = type & SAMPLE_TID ? cursor_u32(&body) : NO_ID;
	out->tid = type & SAMPLE_TID ? cursor_u32(&body) : NO_ID;
	out->time = type & SAMPLE_TIME ? cursor_u64(&body) : 0;
	skip_word_if(&body, type & SAMPLE_ADDR);
	skip_word_if(&body, type & SAMPLE_ID);
	skip_word_if(&body, type & SAMPLE_STREAM_ID);
	out->cpu = NO_ID;
	if (type & SAMPLE_CPU) {
		out->cpu = cursor_u32(&body);
		cursor_u32(&body);
	}
	out->period = type & SAMPLE_PERIOD ? cursor_u64(&body) : event->fixed_period;
	out->counters.count = out->chain.count = out->branches.count = out->registers.count = 0;
	out->stack_size = 0;
	if (type & SAMPLE_READ)
		decode_counters(event->read_format, &body, out);
	if (type & SAMPLE_CALLCHAIN)
		out->chain = take_words(&body, cursor_u64(&body), 8);
	if (type & SAMPLE_RAW) {
		struct cursor raw = cursor_split(&body, cursor_u32(&body));

		if (event->wait == WAIT_OFF_CPU)
			return decode_off_cpu(raw, out);
	}
	if (type & SAMPLE_BRANCH_STACK)
		decode_branches(event->branch_type, &body, out);
	if (type & SAMPLE_REGS_USER) {
		out->snapshot = body.at;
		decode_registers(event->user_register_mask, &body, out);
	}
	if (type & SAMPLE_STACK_USER) {
		decode_stack(&body, out);
		out->snapshot_end = body.at;
	}
	return !body.overrun;
}

/* Returns the field's offset, and moves past it if the samples have it. */
static uint32_t place_word(struct plain_layout *layout, uint64_t is_present)
{
	if (!is_present)
		return NO_ID;
	layout->size += 8;
	return layout->size - 8;
}

struct plain_layout sample_plain_layout(const struct header *header)
{
	const uint64_t needed = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME,
		       variable = SAMPLE_READ | SAMPLE_RAW | SAMPLE_BRANCH_STACK |
				  SAMPLE_REGS_USER | SAMPLE_STACK_USER;
	struct plain_layout layout = {0};

	if (header->recorded_events != 1 || header->swapped)
		return layout;
	const struct event *event = &header->events.items[0];
	uint64_t type = event->sample_type;

	layout.applies = (type & needed) == needed && !(type & variable) && !event_is_wait(event);
	place_word(&layout, type & SAMPLE_IDENTIFIER);
	layout.ip = place_word(&layout, true);
	layout.task = place_word(&layout, true);
	layout.time = place_word(&layout, true);
	place_word(&layout, type & SAMPLE_ADDR);
	place_word(&layout, type & SAMPLE_ID);
	place_word(&layout, type & SAMPLE_STREAM_ID);
	layout.cpu = place_word(&layout, type & SAMPLE_CPU);
	layout.period = place_word(&layout, type & SAMPLE_PERIOD);
	layout.chain = place_word(&layout, type & SAMPLE_CALLCHAIN);
	return layout;
}

struct branch_entry sample_branch(const struct sample *sample, size_t index, bool swapped)
{
	const uint8_t *entry = sample->branches.bytes + index * BRANCH_ENTRY_SIZE;

	return (struct branch_entry){
		load_u64(entry, swapped), load_u64(entry + 8, swapped),
		(uint16_t)format_bits(load_u64(entry + 16, swapped), 4, 16, swapped)};
}
