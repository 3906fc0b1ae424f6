#include "perfdata/writer.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include "perfdata/mapping.h"
#include "perfdata/spool.h"
#include "proto/notes.h"

enum {
	/* perf pads its strings to a multiple of this. */
	STRING_ALIGNMENT = 64
};

struct section {
	uint64_t offset, size;
};

struct file_header {
	char magic[8];
	uint64_t size, attr_entry_size;
	struct section attrs, data, unused;
	unsigned long features[FEATURE_BITS / 8 / sizeof(long)];
};

struct file_writer {
	int fd;
	struct file_header header;
	struct buffer ids, attrs, notes;
	struct buffer features[FEATURE_BITS];
	bool has_branch_stacks; /* the one feature that has no content */
};

struct error *writer_put(int fd, const void *bytes, size_t size)
{
	for (const char *at = bytes; size;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, at, size));

		if (written < 0)
			return error_new(ERROR_IO, "%s", strerror(errno));
		at += written;
		size -= (size_t)written;
	}
	return NULL;
}

void writer_set_record_header(void *record, uint32_t type, uint16_t misc, size_t size)
{
	memcpy(record, &(struct perf_event_header){type, misc, (uint16_t)size}, RECORD_HEADER_SIZE);
}

static void add_u32(struct buffer *out, size_t value)
{
	buffer_add(out, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

static size_t padded_size(const char *text)
{
	return (strlen(text) / STRING_ALIGNMENT + 1) * STRING_ALIGNMENT;
}

static void add_padded(struct buffer *out, const char *text)
{
	static const char zeros[STRING_ALIGNMENT];

	buffer_add_text(out, text);
	buffer_add(out, zeros, padded_size(text) - strlen(text));
}

/* The size of the copy stays, as part of the mark that event_parse() looks for. */
static void describe_as_unwound(char *bytes, size_t size)
{
	uint64_t copies = SAMPLE_REGS_USER | SAMPLE_STACK_USER;
	struct perf_event_attr attr = {0};

	size = LESSER(size, sizeof(attr));
	memcpy(&attr, bytes, size);
	if ((attr.sample_type & copies) != copies)
		return;
	attr.sample_type &= ~copies;
	attr.sample_regs_user = 0;
	attr.exclude_callchain_user = 0;
	attr.sample_max_stack = UNWOUND_MAX_STACK;
	memcpy(bytes, &attr, size);
}

/* The record is a perf_event_attr, whose second member is its size, and then the event's ids. */
static void add_event(struct file_writer *writer, struct cursor body)
{
	struct cursor peek = body;

	cursor_u32(&peek);

	struct cursor attr = cursor_split(&body, cursor_u32(&peek));

	if (attr.overrun)
		return;
	struct section ids = {FILE_HEADER_SIZE + writer->ids.count, cursor_left(&body)};
	size_t size = cursor_left(&attr);

	buffer_add(&writer->ids, body.at, cursor_left(&body));
	buffer_add(&writer->attrs, attr.at, size);
	describe_as_unwound(writer->attrs.items + writer->attrs.count - size, size);
	buffer_add(&writer->attrs, &ids, sizeof(ids));
	writer->header.attr_entry_size = size + sizeof(ids);
}

/* This feature has each event's perf_event_attr once more, before its name and its ids. */
static void revise_event_names(struct buffer *feature)
{
	struct cursor entries = cursor_over(feature->items, feature->count, false);
	uint32_t count = cursor_u32(&entries), size = cursor_u32(&entries);

	for (; count && cursor_take(&entries, size, 1); count--) {
		describe_as_unwound(feature->items + feature->count - cursor_left(&entries) - size,
				    size);

		uint32_t id_count = cursor_u32(&entries);

		cursor_take(&entries, cursor_u32(&entries), 1);
		cursor_take(&entries, id_count, 8);
	}
}

static void add_feature(struct file_writer *writer, struct cursor body)
{
	uint64_t feature = cursor_u64(&body);

	/* These speak of the layout of a file that perf wrote, or come empty in a pipe. */
	if (feature >= FEATURE_BITS || feature == FEATURE_TRACING_DATA ||
	    feature == FEATURE_BUILD_IDS || feature == FEATURE_TRACE_INDEX ||
	    feature == FEATURE_SAMPLE_TIMES || feature == FEATURE_FOLDER ||
	    feature == FEATURE_COMPRESSED)
		return;
	writer->has_branch_stacks |= feature == FEATURE_BRANCH_STACKS;
	writer->features[feature].count = 0;
	buffer_add(&writer->features[feature], body.at, cursor_left(&body));
}

static void take_description(struct file_writer *writer, struct mapping spool)
{
	struct cursor records = cursor_over(spool.bytes, spool.size, false);
	struct record record;

	cursor_take(&records, PIPE_HEADER_SIZE, 1);
	while (record_next(&records, &record) == FRAMING_WHOLE) {
		if (record.type == RECORD_ATTR)
			add_event(writer, record.body);
		else if (record.type == RECORD_FEATURE)
			add_feature(writer, record.body);
		else if (record.type == RECORD_TRACING_DATA)
			buffer_add(&writer->features[FEATURE_TRACING_DATA], record.body.end,
				   (size_t)(records.at - record.body.end));
	}
	revise_event_names(&writer->features[FEATURE_EVENT_NAMES]);
}

struct error *writer_begin(struct pool *pool, const struct recording *spool, int fd,
			   struct file_writer **out)
{
	SCRATCH_POOL(scratch, pool);
	struct file_writer *writer = pool_new(pool, struct file_writer);
	struct file_header *header = &writer->header;
	struct mapping file;

	writer->fd = fd;
	writer->ids.pool = writer->attrs.pool = writer->notes.pool = pool;
	for (size_t feature = 0; feature < FEATURE_BITS; feature++)
		writer->features[feature].pool = pool;
	/* The spool has no name, so nothing can shrink it under the mapping. */
	TRY(mapping_create(scratch, &spool->parts.items[0], &file));
	take_description(writer, file);
	memcpy(header->magic, file.bytes, sizeof(header->magic));
	header->size = FILE_HEADER_SIZE;
	header->attrs = (struct section){FILE_HEADER_SIZE + writer->ids.count, writer->attrs.count};
	header->data.offset = header->attrs.offset + header->attrs.size;
	*out = writer;
	TRY(writer_put(fd, header, sizeof(*header)));
	TRY(writer_put(fd, writer->ids.items, writer->ids.count));
	return writer_put(fd, writer->attrs.items, writer->attrs.count);
}

void writer_set_command(struct file_writer *writer, const char *const *words)
{
	struct buffer *feature = &writer->features[FEATURE_COMMAND];
	size_t count = 0;

	while (words[count])
		count++;
	feature->count = 0;
	add_u32(feature, count);
	for (; *words; words++) {
		add_u32(feature, padded_size(*words));
		add_padded(feature, *words);
	}
}

void writer_set_sample_times(struct file_writer *writer, uint64_t first, uint64_t last)
{
	buffer_add(&writer->features[FEATURE_SAMPLE_TIMES], &first, sizeof(first));
	buffer_add(&writer->features[FEATURE_SAMPLE_TIMES], &last, sizeof(last));
}

void writer_add_build_id(struct file_writer *writer, const char *path, const struct build_id *id)
{
	struct buffer *feature = &writer->features[FEATURE_BUILD_IDS];
	struct {
		struct perf_event_header header;
		int32_t pid;
		uint8_t id[BUILD_ID_MAX], id_size, reserved[3];
	} entry = {{0, MISC_MODE_USER | MISC_BUILD_ID_SIZE,
		    (uint16_t)(sizeof(entry) + padded_size(path))},
		   .pid = -1,
		   .id_size = id->size};

	memcpy(entry.id, id->bytes, BUILD_ID_MAX);
	buffer_add(feature, &entry, sizeof(entry));
	add_padded(feature, path);
}

void writer_add_note(struct file_writer *writer, const char *key, const void *value, size_t size)
{
	struct note_trailer trailer = note_trailer_for(key, size);

	buffer_add(&writer->notes, value, size);
	buffer_add_text(&writer->notes, key);
	buffer_add(&writer->notes, &trailer, sizeof(trailer));
}

static bool has_feature(const struct file_writer *writer, size_t feature)
{
	return writer->features[feature].count ||
	       (feature == FEATURE_BRANCH_STACKS && writer->has_branch_stacks);
}

/* A table of their sections comes first. It begins at `offset`. */
static struct error *write_features(struct file_writer *writer, uint64_t offset)
{
	const size_t word_bits = 8 * sizeof(long);
	struct section table[FEATURE_BITS];
	size_t count = 0;

	for (size_t feature = 0; feature < FEATURE_BITS; feature++) {
		if (!has_feature(writer, feature))
			continue;
		writer->header.features[feature / word_bits] |= 1UL << feature % word_bits;
		table[count++].size = writer->features[feature].count;
	}
	offset += count * sizeof(*table);
	for (size_t i = 0; i < count; offset += table[i++].size)
		table[i].offset = offset;
	TRY(writer_put(writer->fd, table, count * sizeof(*table)));
	for (size_t feature = 0; feature < FEATURE_BITS; feature++)
		TRY(writer_put(writer->fd, writer->features[feature].items,
			       writer->features[feature].count));
	return NULL;
}

struct error *writer_finish(struct file_writer *writer)
{
	uint64_t end = (uint64_t)lseek(writer->fd, 0, SEEK_CUR);

	writer->header.data.size = end - writer->header.data.offset;
	TRY(write_features(writer, end));
	TRY(writer_put(writer->fd, writer->notes.items, writer->notes.count));
	lseek(writer->fd, 0, SEEK_SET);
	return writer_put(writer->fd, &writer->header, sizeof(writer->header));
}
