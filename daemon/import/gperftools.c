/*
 * Reads the CPU profile of gperftools. It has words of the profiled machine: a header, records of a
 * count, a depth and that many addresses, and a trailer. The text of /proc/self/maps follows.
 */
#include "base/job.h"
#include "import/readers.h"

enum {
	HEADER_WORDS = 5,
	NS_PER_MICROSECOND = 1000
};

struct gperftools_map {
	uint64_t start, end, file_offset;
	const char *path;
};

struct gperftools_reader {
	struct import_builder *builder;
	size_t word_size;
	VEC(struct gperftools_map) maps;
	struct idmap frames; /* by address */
	id_vec stack;
};

static uint64_t take_word(struct cursor *words, size_t size)
{
	return size == sizeof(uint64_t) ? cursor_u64(words) : cursor_u32(words);
}

/* Sets the byte order, and returns the size of a word; or 0 if the header is of no such profile. */
static size_t find_layout(struct cursor *contents)
{
	for (unsigned layout = 0; layout < 4; layout++) {
		size_t size = layout & 1 ? sizeof(uint32_t) : sizeof(uint64_t);

		contents->swapped = layout & 2;
		struct cursor words = *contents;
		uint64_t header[HEADER_WORDS];

		for (size_t i = 0; i < HEADER_WORDS; i++)
			header[i] = take_word(&words, size);
		if (!words.overrun && header[0] == 0 && header[1] == HEADER_WORDS - 2 &&
		    header[2] == 0 && header[3] > 0 && header[3] <= UINT32_MAX && header[4] == 0)
			return size;
	}
	return 0;
}

bool gperftools_recognise(struct cursor head)
{
	return find_layout(&head) > 0;
}

/* Returns the next record's addresses, and sets *count, which is 0 at the trailer. */
static struct cursor take_record(struct cursor *words, size_t size, uint64_t *count)
{
	*count = take_word(words, size);
	uint64_t depth = take_word(words, size);

	return cursor_split(words, depth <= UINT32_MAX ? depth * size : UINT64_MAX);
}

static char *past_word(char *text)
{
	text += strcspn(text, " ");
	return text + strspn(text, " ");
}

/* Such a line is `START-END r-xp OFFSET DEVICE INODE PATH`. */
static void add_map(struct gperftools_reader *reader, char *line)
{
	struct gperftools_map map = {0};
	char *end, *rights = past_word(line += strspn(line, " ")), *offset = past_word(rights);

	map.start = strtoull(line, &end, 16);
	if (*end != '-' || strlen(rights) < 3 || rights[2] != 'x')
		return;
	map.end = strtoull(end + 1, NULL, 16);
	map.file_offset = strtoull(offset, NULL, 16);
	map.path = past_word(past_word(past_word(offset)));
	if (*map.path && strlen(map.path) <= IMPORT_MAX_TEXT)
		vec_push(reader->builder->scratch, &reader->maps, map);
}

static int lowest_first(const void *a, const void *b)
{
	return COMPARE(((const struct gperftools_map *)a)->start,
		       ((const struct gperftools_map *)b)->start);
}

static void read_maps(struct gperftools_reader *reader, struct cursor text)
{
	char *rest =
		pool_strndup(reader->builder->scratch, (const char *)text.at, cursor_left(&text));

	for (char *line; (line = strsep(&rest, "\r\n"));)
		add_map(reader, line);
	vec_sort(&reader->maps, lowest_first);
}

static uint32_t add_frame(const struct gperftools_reader *reader, uint64_t address)
{
	size_t below = 0, above = reader->maps.count;

	while (below < above) {
		size_t middle = below + (above - below) / 2;

		if (reader->maps.items[middle].start <= address)
			below = middle + 1;
		else
			above = middle;
	}
	const struct gperftools_map *map = below ? &reader->maps.items[below - 1] : NULL;

	if (!map || address >= map->end)
		return import_unknown_frame(reader->builder);
	return import_unnamed_frame(
		reader->builder,
		import_binary(reader->builder, map->path, (struct build_id){0}, false),
		address - map->start + map->file_offset);
}

static uint32_t frame_at(struct gperftools_reader *reader, uint64_t address)
{
	uint32_t frame = idmap_get(&reader->frames, address);

	if (frame == NO_ID) {
		frame = add_frame(reader, address);
		idmap_put(&reader->frames, address, frame);
	}
	return frame;
}

/* The sampled address comes first. The unwinder can give it once more, before the true callers. */
static uint32_t read_stack(struct gperftools_reader *reader, struct cursor addresses)
{
	id_vec *stack = &reader->stack;
	uint64_t sampled = 0;

	stack->count = 0;
	for (size_t i = 0; cursor_left(&addresses); i++) {
		uint64_t address = take_word(&addresses, reader->word_size);

		sampled = i ? sampled : address;
		if (i != 1 || address != sampled)
			vec_push(reader->builder->scratch, stack,
				 frame_at(reader, i ? address - 1 : address));
	}
	for (size_t i = 0; i < stack->count / 2; i++) {
		uint32_t inner = stack->items[i];

		stack->items[i] = stack->items[stack->count - 1 - i];
		stack->items[stack->count - 1 - i] = inner;
	}
	return import_stack(reader->builder, stack->items, stack->count);
}

struct error *gperftools_read(struct import_builder *builder, struct cursor contents)
{
	size_t size = find_layout(&contents);
	struct gperftools_reader reader = {builder, size, .frames.pool = builder->scratch};
	struct import_event event = {"cpu",
				     .traits = {.unit = UNIT_NANOSECONDS, .is_cpu_time = true}};
	uint64_t count;
	int64_t total = 0;

	cursor_take(&contents, HEADER_WORDS - 2, size);
	uint64_t period = take_word(&contents, size) * NS_PER_MICROSECOND;

	cursor_take(&contents, 1, size);
	struct cursor rest = contents;

	do
		take_record(&rest, size, &count);
	while (count && !rest.overrun);
	if (rest.overrun)
		return error_new(
			ERROR_CORRUPT,
			"%s is a profile of gperftools without its end: it is cut off, or the "
			"program did not stop the profiler or exit normally",
			builder->path);
	read_maps(&reader, rest);
	uint32_t task = import_task(builder, (struct import_task){.comm = IMPORT_PROGRAM});

	for (struct cursor addresses; addresses = take_record(&contents, size, &count), count;) {
		uint64_t value;

		job_poll_at(event.sums.count);
		if (cursor_left(&addresses) / size > IMPORT_MAX_DEPTH)
			return import_limit_error(builder, IMPORT_MAX_DEPTH, "frames in a stack");
		if (count > UINT32_MAX || __builtin_mul_overflow(count, period, &value) ||
		    __builtin_add_overflow(total, value, &total))
			return error_new(
				ERROR_CORRUPT,
				"%s is a profile of gperftools with impossibly large counts",
				builder->path);
		vec_push(builder->scratch, &event.sums,
			 (struct import_sum){read_stack(&reader, addresses), task, (uint32_t)count,
					     value});
	}
	vec_push(builder->scratch, &builder->import->events, event);
	return NULL;
}
