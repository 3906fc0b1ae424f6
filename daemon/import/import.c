#include "import/import.h"

#include "import/readers.h"
#include "import/unpack.h"
#include "perfdata/foreign.h"

static const struct import_format {
	const char *name;
	bool (*recognise)(struct cursor head);
	struct error *(*read)(struct import_builder *builder, struct cursor contents);
} formats[] = {
	{"cpuprofile", cpuprofile_recognise, cpuprofile_read},
	{"folded", folded_recognise, folded_read},
	{"gperftools", gperftools_recognise, gperftools_read},
	{"pprof", pprof_recognise, pprof_read},
};

/* A file that ends within the magic number is perf's too, which has the better error for it. */
static bool begins_as_perf_data(const void *bytes, size_t size)
{
	size = LESSER(size, 8U);
	return memcmp(bytes, "PERFILE2", size) == 0 || memcmp(bytes, "2ELIFREP", size) == 0;
}

bool import_applies(const struct recording *recording)
{
	const struct recording_part *part = recording->parts.items;
	uint8_t magic[8];
	size_t size = LESSER(sizeof(magic), part->file.identity.size);
	struct error *error = file_read(&part->file, part->path, 0, size, magic);
	bool applies = !error && !recording->is_folder && !begins_as_perf_data(magic, size);

	error_free(error);
	return applies;
}

static struct error *unknown_format(const char *path, struct cursor head)
{
	if (!cursor_left(&head))
		return error_new(ERROR_NOT_PERF_DATA, "%s has no contents", path);
	if (begins_as_perf_data(head.at, cursor_left(&head)))
		return error_new(ERROR_NOT_PERF_DATA,
				 "%s is a perf.data file that is compressed with gzip; unpack it "
				 "with gunzip first",
				 path);
	return foreign_file_error(path, head.at, cursor_left(&head));
}

struct error *import_read(struct pool *pool, struct pool *scratch,
			  const struct recording *recording, struct import *out)
{
	SCRATCH_POOL(input, scratch);
	const struct recording_part *part = recording->parts.items;
	const struct import_format *format = formats;
	struct cursor bytes;

	TRY(unpack_head(input, part, &bytes));
	while (!format->recognise(bytes))
		if (++format == formats + COUNT_OF(formats))
			return unknown_format(part->path, bytes);
	TRY(unpack_all(input, part, &bytes));
	TRY(recording_check_unchanged(recording, NULL));
	*out = (struct import){.format = format->name};

	struct import_builder builder = import_builder_start(pool, scratch, part->path, out);

	TRY(format->read(&builder, bytes));
	import_builder_finish(&builder,
			      out->started_ns ? out->started_ns : recording->identity.mtime_ns);
	return NULL;
}
