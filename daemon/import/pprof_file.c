#include "import/pprof_file.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/guard.h"
#include "base/job.h"
#include "import/readers.h"

enum {
	/* So many fields in a row have the right types in hardly any other file. */
	TELLING_FIELDS = 4
};

static bool is_field_of_profile(const struct wire_field *field)
{
	bool is_nested = field->number <= PROFILE_STRING || field->number == PROFILE_PERIOD_TYPE;

	if (field->number > PROFILE_DOC_URL ||
	    (field->number != PROFILE_COMMENT &&
	     field->type != (is_nested ? WIRE_LENGTH_PREFIXED : WIRE_VARINT)))
		return false;
	return !is_nested || field->number == PROFILE_STRING ||
	       wire_numbers(field->bytes, &(uint64_t){0}, 1);
}

bool pprof_recognise(struct cursor head)
{
	struct wire_field field;
	size_t count = 0;

	while (count < TELLING_FIELDS && wire_next(&head, &field) && is_field_of_profile(&field))
		count++;
	return count == TELLING_FIELDS;
}

void pprof_damaged(const struct pprof_file *file, const char *format, ...)
{
	char cause[160];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	guard_raise(error_new(ERROR_CORRUPT,
			      "%s is a pprof file that is cut off or damaged: %s; copy or fetch it "
			      "again",
			      file->builder->path, cause));
}

void pprof_check_read(const struct pprof_file *file, const struct cursor *message)
{
	if (message->overrun)
		pprof_damaged(file, "the message that ends at byte %td is malformed",
			      message->end - file->start);
}

void pprof_numbers(const struct pprof_file *file, struct cursor message, uint64_t *values,
		   size_t count)
{
	message.overrun = !wire_numbers(message, values, count);
	pprof_check_read(file, &message);
}

const char *pprof_text(const struct pprof_file *file, uint64_t string)
{
	if (string >= file->strings.count)
		pprof_damaged(file, "it refers to string %" PRIu64 ", and has %zu", string,
			      file->strings.count);
	const struct cursor *bytes = &file->strings.items[string];

	if (cursor_left(bytes) > IMPORT_MAX_TEXT)
		guard_raise(import_limit_error(file->builder, IMPORT_MAX_TEXT, "bytes in a name"));
	if (!file->texts[string])
		file->texts[string] = import_text(file->builder, bytes->at, cursor_left(bytes));
	return file->texts[string];
}

uint32_t pprof_search_index(const struct pprof_file *file, const struct pprof_table *table,
			    uint64_t id)
{
	uint32_t index = idmap_get(&table->indexes, id);

	if (index == NO_ID)
		pprof_damaged(file, "it refers to %s %" PRIu64 ", which it lacks", table->name, id);
	return index;
}

/* Mappings, locations and functions all have their id in the same field. */
static uint64_t id_at(const struct pprof_file *file, const struct pprof_table *table, size_t index)
{
	uint64_t fields[LOCATION_ID + 1];

	job_poll_at(index);
	pprof_numbers(file, table->messages.items[index], fields, COUNT_OF(fields));
	return fields[LOCATION_ID];
}

static void index_table(const struct pprof_file *file, struct pprof_table *table)
{
	size_t in_place = 0;

	while (in_place < table->messages.count && id_at(file, table, in_place) == in_place + 1)
		in_place++;
	if (in_place == table->messages.count)
		return;
	table->indexes.pool = file->builder->scratch;
	for (uint32_t index = 0; index < table->messages.count; index++) {
		uint64_t id = id_at(file, table, index);

		if (idmap_get_or_put(&table->indexes, id, index) != index)
			pprof_damaged(file, "it has %s %" PRIu64 " twice", table->name, id);
	}
}

static void take_field(struct pprof_file *file, const struct wire_field *field)
{
	message_vec *lists[] = {[PROFILE_SAMPLE_TYPE] = &file->sample_types,
				[PROFILE_SAMPLE] = &file->samples,
				[PROFILE_MAPPING] = &file->mappings.messages,
				[PROFILE_LOCATION] = &file->locations.messages,
				[PROFILE_FUNCTION] = &file->functions.messages,
				[PROFILE_STRING] = &file->strings};

	if (field->number < COUNT_OF(lists) && field->type != WIRE_LENGTH_PREFIXED)
		pprof_damaged(file, "the field at byte %td has the wrong type",
			      field->bytes.at - file->start);
	else if (field->number < COUNT_OF(lists))
		vec_push(file->builder->scratch, lists[field->number], field->bytes);
	else if (field->number == PROFILE_PERIOD_TYPE)
		file->period_type = field->bytes;
	else if (field->number == PROFILE_PERIOD)
		file->period = field->value;
	else if (field->number == PROFILE_TIME)
		file->time = field->value;
	else if (field->number == PROFILE_DURATION)
		file->duration = field->value;
	else if (field->number == PROFILE_DEFAULT_SAMPLE_TYPE)
		file->default_type = field->value;
}

/* To a reader of Protocol Buffers, two files in a row are one with all their fields. */
static bool is_concatenated(const struct pprof_file *file)
{
	const struct cursor *types = file->sample_types.items;

	for (size_t i = 1; i < file->sample_types.count; i++)
		if (cursor_left(&types[i]) == cursor_left(types) &&
		    memcmp(types[i].at, types->at, cursor_left(types)) == 0)
			return true;
	return false;
}

struct error *pprof_file_open(struct import_builder *builder, struct cursor contents,
			      struct pprof_file *out)
{
	struct wire_field field;
	const uint8_t *last = contents.at;

	*out = (struct pprof_file){builder, contents.at, .mappings.name = "mapping",
				   .locations.name = "location", .functions.name = "function"};
	for (size_t count = 0; wire_next(&contents, &field); last = contents.at) {
		job_poll_at(count++);
		take_field(out, &field);
	}
	if (contents.overrun)
		pprof_damaged(out, "the field at byte %td is not whole", last - out->start);
	if (!out->strings.count || cursor_left(out->strings.items))
		pprof_damaged(out, "its table of strings lacks the empty first one");
	if (is_concatenated(out))
		return error_new(ERROR_CORRUPT,
				 "%s has one sample type twice, as when several pprof files are "
				 "joined with `cat`; merge them with `pprof -proto FILE...`",
				 builder->path);
	out->texts = pool_new_array(builder->scratch, const char *, out->strings.count);
	index_table(out, &out->mappings);
	index_table(out, &out->locations);
	index_table(out, &out->functions);
	return NULL;
}
