/* The tables of a pprof file, and the parts of its reader. Only those parts include this. */
#pragma once

#include "import/builder.h"
#include "import/pprof_fields.h"
#include "import/wire.h"

typedef VEC(struct cursor) message_vec;

/* Messages that others refer to by an id, which need not be their index. */
struct pprof_table {
	const char *name; /* of one entry, for errors */
	message_vec messages;
	struct idmap indexes; /* empty if every id is its index plus 1 */
};

struct pprof_file {
	struct import_builder *builder;
	const uint8_t *start;
	message_vec sample_types, samples, strings;
	const char **texts; /* by string, once it has been used */
	struct pprof_table mappings, locations, functions;
	struct cursor period_type;
	uint64_t period, time, duration, default_type;
};

struct error *pprof_file_open(struct import_builder *builder, struct cursor contents,
			      struct pprof_file *out);

/* A file refers to its own parts everywhere, so these unwind if it does so wrongly. */
_Noreturn void pprof_damaged(const struct pprof_file *file, const char *format, ...) PRINTF_LIKE(2);
/* As wire_numbers(). */
void pprof_numbers(const struct pprof_file *file, struct cursor message, uint64_t *values,
		   size_t count);
/* Call it for a message, or a packed list, that has been read to its end. */
void pprof_check_read(const struct pprof_file *file, const struct cursor *message);
/* As import_text() gives it, and so NULL for the empty string. */
const char *pprof_text(const struct pprof_file *file, uint64_t string);
uint32_t pprof_search_index(const struct pprof_file *file, const struct pprof_table *table,
			    uint64_t id);

static inline uint32_t pprof_index(const struct pprof_file *file, const struct pprof_table *table,
				   uint64_t id)
{
	return !table->indexes.count && id - 1 < table->messages.count
		       ? (uint32_t)(id - 1)
		       : pprof_search_index(file, table, id);
}

/* pprof_code.c turns locations into frames. */
struct pprof_code *pprof_code_create(const struct pprof_file *file);
uint32_t pprof_code_frame(struct pprof_code *code, uint32_t location);
/* The base name of the first mapping, which is the program's. */
const char *pprof_code_program(const struct pprof_code *code);

/* pprof_labels.c turns each set of labels into a task. */
struct pprof_labels *pprof_labels_create(const struct pprof_file *file, const char *program);
/* `labels` are the Label messages of one sample. */
uint32_t pprof_labels_task(struct pprof_labels *tasks, const message_vec *labels);

/* The samples of the file. Sample i has values[i * types + t] for the sample type t. */
struct pprof_rows {
	uint32_t *stacks, *tasks;
	int64_t *values;
	size_t count, types;
};

/* pprof_events.c makes an event of each sample type. */
struct error *pprof_add_events(const struct pprof_file *file, const struct pprof_rows *rows);
