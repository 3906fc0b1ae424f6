#include "perfdata/header.h"

#include "base/guard.h"
#include "base/job.h"
#include "perfdata/features.h"
#include "perfdata/foreign.h"
#include "perfdata/mapping.h"
#include "perfdata/notes.h"

enum {
	MAX_EVENTS = 16384,
	OLDEST_ATTR_SIZE = 64,
	UPDATE_NAME = 2
};

struct reading {
	const char *path;
	struct mapping file;
	struct header *header;
};

static struct error *cut_header(void)
{
	return error_new(
		ERROR_CORRUPT,
		"it is cut off inside its header, before any sample; copy or record it again");
}

/* Reads an (offset, size) pair. The section has `overrun` set if it is not all in the file. */
static struct cursor read_section(const struct reading *reading, struct cursor *table)
{
	struct cursor file = cursor_over(reading->file.bytes, reading->file.size, table->swapped);
	uint64_t offset = cursor_u64(table), size = cursor_u64(table);

	cursor_take(&file, offset, 1);

	struct cursor section = cursor_split(&file, size);

	section.overrun = table->overrun || (file.overrun && size);
	return section;
}

static struct error *add_event(struct header *header, struct cursor attr, struct cursor ids)
{
	struct event event;

	if (header->events.count == MAX_EVENTS)
		return error_new(ERROR_LIMIT, "it has more than %d events", MAX_EVENTS);
	TRY(event_parse(header->pool, attr, &event));
	for (size_t step = 1; cursor_left(&ids) >= 8; step++) {
		job_poll_at(step);
		idmap_put(&header->event_of_id, cursor_u64(&ids), (uint32_t)header->events.count);
	}
	vec_push(header->pool, &header->events, event);
	return NULL;
}

static struct error *read_events(const struct reading *reading, struct cursor attrs,
				 uint64_t entry_size)
{
	size_t id_bytes = 0;

	if (entry_size < OLDEST_ATTR_SIZE + 16)
		return error_new(ERROR_CORRUPT, "its header gives an impossible size for events");
	while (cursor_left(&attrs) >= entry_size) {
		struct cursor attr = cursor_split(&attrs, entry_size - 16);
		struct cursor ids = read_section(reading, &attrs);

		id_bytes += cursor_left(&ids);
		if (ids.overrun || id_bytes > reading->file.size)
			return cut_header();
		TRY(add_event(reading->header, attr, ids));
	}
	return NULL;
}

/* The bits are an array of the writer's `long`, whose size shows only if the file is big-endian. */
static void read_feature_bits(struct cursor bits, uint64_t words[FEATURE_BITS / 64])
{
	bool halves_swapped = false;

	for (size_t i = 0; i < FEATURE_BITS / 64; i++) {
		words[i] = cursor_u64(&bits);
		if (i == 0 && format_is_big_endian(bits.swapped))
			halves_swapped = !(words[0] >> FEATURE_HOSTNAME & 1) &&
					 words[0] >> (32 + FEATURE_HOSTNAME) & 1;
		if (halves_swapped)
			words[i] = words[i] << 32 | words[i] >> 32;
	}
}

static void read_features(const struct reading *reading, struct cursor bits)
{
	struct header *header = reading->header;
	struct cursor table = cursor_over(reading->file.bytes + header->data_end,
					  reading->file.size - header->data_end, header->swapped);
	uint64_t words[FEATURE_BITS / 64];

	read_feature_bits(bits, words);
	for (unsigned feature = 0; feature < FEATURE_BITS; feature++) {
		if (!(words[feature / 64] >> feature % 64 & 1))
			continue;
		/* Without its section, a feature still says what kind of file this is. */
		struct cursor section = {table.at, table.at, table.swapped, false};

		if (header->state == HEADER_WHOLE || header->state == HEADER_FEATURES_CUT)
			section = read_section(reading, &table);
		if (section.overrun)
			header->state = HEADER_FEATURES_CUT;
		if (cursor_left(&section) || feature == FEATURE_STAT || feature == FEATURE_FOLDER)
			features_read(header, feature, section);
	}
}

static struct error *read_file_header(const struct reading *reading, struct cursor fields)
{
	struct header *header = reading->header;
	uint64_t entry_size = cursor_u64(&fields), size = reading->file.size;
	struct cursor attrs = read_section(reading, &fields);
	uint64_t data_offset = cursor_u64(&fields), data_size = cursor_u64(&fields);

	cursor_take(&fields, 2, 8);
	if (fields.overrun || attrs.overrun)
		return cut_header();
	TRY(read_events(reading, attrs, entry_size));
	header->data_offset = LESSER(data_offset, size);
	header->data_end = size;
	if (data_size == 0)
		header->state = HEADER_UNFINISHED;
	else if (data_size > size - header->data_offset)
		header->state = HEADER_DATA_CUT;
	else
		header->data_end = data_offset + data_size;
	header->promised_size = data_offset + data_size;
	read_features(reading, fields);
	notes_read(header, cursor_over(reading->file.bytes + header->data_end,
				       size - header->data_end, false));
	return NULL;
}

static struct error *read_pipe_event(struct header *header, struct cursor body)
{
	struct cursor peek = body;

	cursor_u32(&peek);

	uint32_t size = cursor_u32(&peek);
	struct cursor attr = cursor_split(&body, size ? size : OLDEST_ATTR_SIZE);

	return add_event(header, attr, body);
}

static void read_name_update(struct header *header, struct cursor body)
{
	uint64_t what = cursor_u64(&body);
	uint32_t event = idmap_get(&header->event_of_id, cursor_u64(&body));

	if (what == UPDATE_NAME && event != NO_ID && cursor_left(&body) && *body.at)
		header->events.items[event].name = features_text(header->pool, body);
}

static struct error *check_id_index(struct cursor body)
{
	uint64_t count = cursor_u64(&body);

	if (cursor_take(&body, count, 32))
		return NULL;
	return error_new(ERROR_UNSUPPORTED,
			 "it comes from a modified perf, whose private record type %d collides "
			 "with a standard one; record it again with a standard perf",
			 RECORD_ID_INDEX);
}

static struct error *read_pipe_record(struct header *header, struct record record)
{
	switch (record.type) {
	case RECORD_ATTR:
		return read_pipe_event(header, record.body);
	case RECORD_ID_INDEX:
		return check_id_index(record.body);
	case RECORD_BUILD_ID:
		features_read_build_id(header, record.misc, record.body);
		break;
	case RECORD_EVENT_UPDATE:
		read_name_update(header, record.body);
		break;
	case RECORD_STAT:
		header->is_stat = true;
		break;
	case RECORD_FEATURE: {
		uint64_t feature = cursor_u64(&record.body);

		/* In a pipe, perf record sends these two as well, and they mean nothing. */
		if (feature != FEATURE_STAT && feature != FEATURE_FOLDER)
			features_read(header, feature, record.body);
		break;
	}
	default:
		break;
	}
	return NULL;
}

/* In pipe mode the header's content comes as records, and `perf inject` adds more on the way. */
static struct error *read_pipe_header(const struct reading *reading, struct cursor records)
{
	struct header *header = reading->header;
	const uint8_t *released = records.at;
	struct record record;

	header->is_pipe = true;
	header->data_offset = PIPE_HEADER_SIZE;
	header->data_end = header->promised_size = reading->file.size;
	while (record_next(&records, &record) == FRAMING_WHOLE) {
		if (record.type >= RECORD_ATTR)
			TRY(read_pipe_record(header, record));
		if (records.at - released > 4 << 20) {
			job_poll();
			mapping_release(released, records.at);
			released = records.at;
		}
	}
	return header->events.count ? NULL : cut_header();
}

static size_t count_fields(uint64_t sample_type, uint64_t fields)
{
	return (size_t)__builtin_popcountll(sample_type & fields);
}

/* Events can differ in layout, so the id must be in one place for all of them. */
static struct error *locate_ids(struct header *header)
{
	header->timed = true;
	vec_each (event, &header->events) {
		uint64_t type = event->sample_type;
		size_t in_sample = 0, in_trailer = 1;

		if (!(type & SAMPLE_IDENTIFIER)) {
			in_sample = count_fields(type, SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME |
							       SAMPLE_ADDR);
			in_trailer += count_fields(type, SAMPLE_STREAM_ID | SAMPLE_CPU);
		}
		bool moved = event > header->events.items && in_sample != header->sample_id_word;

		if (header->events.count > 1 &&
		    (moved || !(type & (SAMPLE_ID | SAMPLE_IDENTIFIER))))
			return error_new(
				ERROR_UNSUPPORTED,
				"its samples do not say which of its %zu events they belong to",
				header->events.count);
		header->sample_id_word = in_sample;
		header->trailer_id_word = in_trailer;
		header->timed &= event->sample_id_all && type & SAMPLE_TIME;
	}
	return NULL;
}

static void add_wait_events(struct header *header)
{
	const struct event *switches = NULL, *stacks = NULL;
	struct event derived[WAIT_IDLE - WAIT_BLOCKED + 1];

	header->recorded_events = (uint32_t)header->events.count;
	vec_each (event, &header->events) {
		event_recognise_off_cpu(event);
		if (!switches && event->records_switches)
			switches = event;
		if (event_samples_switches(event) &&
		    (!stacks || event_stack_method(stacks) == STACKS_NONE))
			stacks = event;
	}
	header->switch_stack_event = stacks ? (uint32_t)(stacks - header->events.items) : NO_ID;
	if (!switches || !header->timed)
		return;
	for (unsigned i = 0; i < COUNT_OF(derived); i++)
		derived[i] = event_derive_wait(WAIT_BLOCKED + i, switches, stacks);
	for (unsigned i = 0; i < COUNT_OF(derived); i++)
		vec_push(header->pool, &header->events, derived[i]);
}

static struct error *read_either_header(const struct reading *reading)
{
	struct header *header = reading->header;
	struct cursor file =
		cursor_over(reading->file.bytes + 8, reading->file.size - 8, header->swapped);
	uint64_t size = cursor_u64(&file);

	if (size < PIPE_HEADER_SIZE)
		return cut_header();
	if (size == PIPE_HEADER_SIZE)
		TRY(read_pipe_header(reading, file));
	else
		TRY(read_file_header(reading, cursor_split(&file, size - PIPE_HEADER_SIZE)));
	if (header->is_stat)
		return error_new(
			ERROR_UNSUPPORTED,
			"it is a `perf stat` recording, which has counts but no samples; read it "
			"with `perf stat report`, or record with `perf record -g`");
	if (header->events.count == 0)
		return error_new(ERROR_CORRUPT, "its header lists no events; record it again");
	TRY(locate_ids(header));
	add_wait_events(header);
	return NULL;
}

static struct error *read_mapped(void *argument)
{
	const struct reading *reading = argument;
	const struct mapping *file = &reading->file;
	bool little = file->size >= 8 && memcmp(file->bytes, "PERFILE2", 8) == 0;
	bool big = file->size >= 8 && memcmp(file->bytes, "2ELIFREP", 8) == 0;

	if (!little && !big)
		return foreign_file_error(reading->path, file->bytes, file->size);
	reading->header->swapped = big != format_is_big_endian(false);

	struct error *error = read_either_header(reading);

	return error ? error_wrap(error, "cannot read %s", reading->path) : NULL;
}

struct error *header_read(struct pool *pool, const struct recording *recording, struct header *out)
{
	SCRATCH_POOL(scratch, pool);
	struct reading reading = {.path = recording->parts.items[0].path, .header = out};

	*out = (struct header){.pool = pool, .event_of_id.pool = pool};
	TRY(recording_mark(recording, &out->mark));
	TRY(mapping_create(scratch, &recording->parts.items[0], &reading.file));
	TRY(guard_run_mapped(reading.path, read_mapped, &reading));
	if (out->is_folder_header && recording->parts.count == 1)
		return error_new(ERROR_CORRUPT,
				 "%s is only the header of a `perf record --threads` recording; "
				 "name the folder that holds it and its files data.0, data.1, ...",
				 reading.path);
	return NULL;
}
