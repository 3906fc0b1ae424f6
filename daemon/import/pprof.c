/* Reads pprof's profile.proto: its samples here, and the rest in the other files of this name. */
#include "base/guard.h"
#include "base/job.h"
#include "import/pprof_file.h"
#include "import/readers.h"

enum {
	MAX_SAMPLE_TYPES = 64,
	MAX_LABELS = 1024
};

struct pprof_reader {
	struct pprof_file file;
	struct pprof_code *code;
	struct pprof_labels *tasks;
	struct pprof_rows rows;

	/* Of the current sample. Its frames fill the array from the end, as the leaf comes first.
	 */
	uint32_t frames[IMPORT_MAX_DEPTH];
	size_t depth, value_count;
	message_vec labels;
};

static void read_locations(struct pprof_reader *reader, struct cursor *ids)
{
	const struct pprof_file *file = &reader->file;

	while (cursor_left(ids)) {
		uint32_t location = pprof_index(file, &file->locations, wire_varint(ids));

		if (reader->depth == IMPORT_MAX_DEPTH)
			guard_raise(import_limit_error(file->builder, IMPORT_MAX_DEPTH,
						       "frames in a stack"));
		reader->frames[IMPORT_MAX_DEPTH - ++reader->depth] =
			pprof_code_frame(reader->code, location);
	}
}

static void read_values(struct pprof_reader *reader, struct cursor *values)
{
	struct pprof_rows *rows = &reader->rows;

	for (; cursor_left(values); reader->value_count++) {
		uint64_t value = wire_varint(values);

		if (reader->value_count < rows->types)
			rows->values[rows->count * rows->types + reader->value_count] =
				(int64_t)value;
	}
}

static struct error *read_sample(struct pprof_reader *reader, struct cursor sample)
{
	const struct pprof_file *file = &reader->file;
	struct pprof_rows *rows = &reader->rows;
	struct wire_field field;

	reader->depth = reader->value_count = reader->labels.count = 0;
	while (wire_next(&sample, &field)) {
		if (field.number == SAMPLE_LOCATIONS)
			read_locations(reader, &field.bytes);
		else if (field.number == SAMPLE_VALUES)
			read_values(reader, &field.bytes);
		else if (field.number == SAMPLE_LABEL)
			vec_push(file->builder->scratch, &reader->labels, field.bytes);
		pprof_check_read(file, &field.bytes);
		if (reader->labels.count > MAX_LABELS)
			return import_limit_error(file->builder, MAX_LABELS, "labels on a sample");
	}
	pprof_check_read(file, &sample);
	if (reader->value_count != rows->types)
		pprof_damaged(file, "sample %zu has %zu values for %zu sample types",
			      rows->count + 1, reader->value_count, rows->types);
	rows->stacks[rows->count] = import_stack(
		file->builder, reader->frames + IMPORT_MAX_DEPTH - reader->depth, reader->depth);
	rows->tasks[rows->count++] = pprof_labels_task(reader->tasks, &reader->labels);
	return NULL;
}

static void take_times(const struct pprof_file *file, struct import *import)
{
	import->started_ns = GREATER((int64_t)file->time, 0);
	import->first_time = (uint64_t)import->started_ns;
	import->last_time = import->first_time + (uint64_t)GREATER((int64_t)file->duration, 0);
}

struct error *pprof_read(struct import_builder *builder, struct cursor contents)
{
	struct pool *scratch = builder->scratch;
	struct pprof_reader *reader = pool_new(scratch, struct pprof_reader);
	const struct pprof_file *file = &reader->file;

	TRY(pprof_file_open(builder, contents, &reader->file));
	size_t count = file->samples.count, types = file->sample_types.count;

	if (!types)
		pprof_damaged(file, "it has no sample type");
	if (types > MAX_SAMPLE_TYPES)
		return import_limit_error(builder, MAX_SAMPLE_TYPES, "sample types");
	if (count > cursor_left(&contents) / types)
		pprof_damaged(file, "it is too short for the values of its %zu samples", count);
	reader->code = pprof_code_create(file);
	reader->tasks = pprof_labels_create(file, pprof_code_program(reader->code));
	reader->rows = (struct pprof_rows){
		pool_new_array(scratch, uint32_t, count), pool_new_array(scratch, uint32_t, count),
		pool_new_array(scratch, int64_t, count * types), 0, types};
	for (size_t i = 0; i < count; i++) {
		if (i % 1024 == 0)
			job_progress("load", builder->path, i, count);
		TRY(read_sample(reader, file->samples.items[i]));
	}
	take_times(file, builder->import);
	return pprof_add_events(file, &reader->rows);
}
