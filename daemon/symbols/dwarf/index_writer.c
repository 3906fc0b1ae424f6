/* Asks the debug information about each address at which its answer can change. */
#include <zstd.h>

#include "base/budget.h"
#include "base/guard.h"
#include "base/job.h"
#include "symbols/binary_source.h"
#include "symbols/dwarf/encoding.h"
#include "symbols/dwarf/identity.h"
#include "symbols/dwarf/index.h"
#include "symbols/dwarf/index_format.h"
#include "symbols/dwarf/split.h"

enum {
	/* A look-up reads half as many, on average. */
	ROWS_IN_A_STRETCH = 24,
	TEXT_BLOCK_SIZE = 4 << 10
};

struct stretch_place {
	uint64_t start;
	uint32_t offset;
};

struct index_writer {
	struct pool *pool;
	struct units *units;
	struct identities identities;
	struct buffer parts[INDEX_PART_COUNT];
	struct interner texts;
	id_vec text_offsets;
	struct buffer text_block; /* the texts that are not packed yet */
	uint64_t block_start;
	struct idmap file_numbers, function_numbers; /* by pointer */
	VEC(struct stretch_place) stretches;
};

/* An out-of-line copy with its calls, which are listed only while its unit is written. */
struct written_body {
	struct out_of_line_copy copy;
	uint32_t offset, *call_offsets; /* in INDEX_CALLS */
};

struct unit_writer {
	struct index_writer *writer;
	struct pool *pool;
	struct unit *unit;
	uint32_t place;
	const struct line_table *lines;
	struct written_body *bodies;
	VEC(uint64_t) borders;
	struct index_row last; /* of the present stretch */
	size_t row_count_at;   /* where the stretch's count is in INDEX_ROWS */
};

static void mark_text_block(struct index_writer *writer)
{
	uint64_t frame_start = writer->parts[INDEX_PACKED_TEXTS].count;

	buffer_add(&writer->parts[INDEX_TEXT_STARTS], &writer->block_start, sizeof(uint64_t));
	buffer_add(&writer->parts[INDEX_FRAME_STARTS], &frame_start, sizeof(uint64_t));
}

static void pack_text_block(struct index_writer *writer)
{
	struct buffer *block = &writer->text_block, *packed = &writer->parts[INDEX_PACKED_TEXTS];
	size_t room = ZSTD_compressBound(block->count);

	vec_reserve(writer->pool, packed, room);
	size_t size =
		ZSTD_compress(packed->items + packed->count, room, block->items, block->count, 1);

	if (ZSTD_isError(size))
		guard_raise(error_new(ERROR_MEMORY, "zstd failed: %s", ZSTD_getErrorName(size)));
	packed->count += size;
	writer->block_start += block->count;
	block->count = 0;
	mark_text_block(writer);
}

static uint32_t text_offset(struct index_writer *writer, const char *text)
{
	if (!text)
		return 0;
	uint32_t id = interner_add_text(&writer->texts, text);

	if (id == writer->text_offsets.count) {
		if (writer->text_block.count >= TEXT_BLOCK_SIZE)
			pack_text_block(writer);
		vec_push(writer->pool, &writer->text_offsets,
			 (uint32_t)(writer->block_start + writer->text_block.count));
		buffer_add(&writer->text_block, text, strlen(text) + 1);
	}
	return writer->text_offsets.items[id];
}

static uint32_t file_number(struct index_writer *writer, const struct source_file *file)
{
	if (!file)
		return 0;
	uint32_t fresh = (uint32_t)writer->file_numbers.count + 1;
	uint32_t number = idmap_get_or_put(&writer->file_numbers, (uintptr_t)file, fresh);

	if (number == fresh) {
		struct index_file kept = {text_offset(writer, file->path),
					  text_offset(writer, file->compilation_folder),
					  .has_md5 = file->has_md5};

		memcpy(kept.md5, file->md5, sizeof(kept.md5));
		buffer_add(&writer->parts[INDEX_FILES], &kept, sizeof(kept));
	}
	return number;
}

static uint32_t function_number(struct index_writer *writer, const struct function *function)
{
	if (!function)
		return 0;
	uint32_t fresh = (uint32_t)writer->function_numbers.count + 1;
	uint32_t number = idmap_get_or_put(&writer->function_numbers, (uintptr_t)function, fresh);

	if (number == fresh) {
		struct index_function kept = {text_offset(writer, function->name),
					      text_offset(writer, function->signature),
					      text_offset(writer, function->unit),
					      file_number(writer, function->file),
					      function->line,
					      file_number(writer, function->lambda_file),
					      function->lambda_line};

		buffer_add(&writer->parts[INDEX_FUNCTIONS], &kept, sizeof(kept));
	}
	return number;
}

/* Returns its offset. `caller` is 0 for an out-of-line copy. */
static uint32_t write_call(struct index_writer *writer, const struct inlined_call *call,
			   uint32_t caller)
{
	struct buffer *calls = &writer->parts[INDEX_CALLS];
	uint32_t offset = (uint32_t)calls->count;

	write_uleb(calls, function_number(writer, call->function));
	write_uleb(calls, caller ? offset - caller : 0);
	if (caller) {
		write_uleb(calls, file_number(writer, call->file));
		write_uleb(calls, call->line);
	}
	return offset;
}

static void add_borders(struct unit_writer *own, const uint64_t *addresses, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vec_push(own->pool, &own->borders, addresses[i]);
}

static void write_body(struct unit_writer *own, struct written_body *body)
{
	struct index_writer *writer = own->writer;
	struct out_of_line_copy *copy = &body->copy;
	struct inlined_call whole = {
		.function = identities_of_entry(&writer->identities, own->unit, copy->die)};

	job_poll();
	body_list_calls(writer->units, own->unit, own->pool, copy);
	add_borders(own, copy->call_ranges.starts, copy->call_ranges.count);
	body->offset = write_call(writer, &whole, 0);
	body->call_offsets = pool_new_array(own->pool, uint32_t, copy->calls.count);

	/* Many calls have no code of their own. A call is listed before those that it makes. */
	bool *is_used = pool_new_array(own->pool, bool, copy->calls.count);

	for (size_t i = 0; i < copy->call_ranges.count; i++)
		for (uint32_t id = copy->call_ranges.ids[i]; id != NO_ID && !is_used[id];
		     id = copy->calls.items[id].caller)
			is_used[id] = true;
	for (size_t id = 0; id < copy->calls.count; id++) {
		struct inlined_call *call = &copy->calls.items[id];

		if (!is_used[id])
			continue;
		identities_describe_call(&writer->identities, own->unit, call);
		body->call_offsets[id] = write_call(
			writer, call,
			call->caller == NO_ID ? body->offset : body->call_offsets[call->caller]);
	}
}

static struct index_row row_at(struct unit_writer *own, uint64_t address)
{
	struct line_table_row line;
	uint32_t body_id = range_map_get(&own->unit->outline->body_ranges, address);
	struct index_row row = {.address = address};

	if (line_table_find(own->lines, address, &line)) {
		row.file = file_number(own->writer,
				       unit_file(own->writer->units, own->unit, line.file));
		row.line = line.line;
	}
	if (body_id != NO_ID) {
		const struct written_body *body = &own->bodies[body_id];
		uint32_t call = range_map_get(&body->copy.call_ranges, address);

		row.call = call == NO_ID ? body->offset : body->call_offsets[call];
	}
	return row;
}

static void start_stretch(struct unit_writer *own, uint64_t address)
{
	struct index_writer *writer = own->writer;
	struct buffer *rows = &writer->parts[INDEX_ROWS];

	own->last = (struct index_row){.address = address};
	own->row_count_at = rows->count;
	vec_push(writer->pool, &writer->stretches,
		 (struct stretch_place){address, (uint32_t)rows->count});
	buffer_add_char(rows, 0);
	write_uleb(rows, own->place);
}

static void write_row(struct unit_writer *own, struct index_row row, bool starts_piece)
{
	struct buffer *rows = &own->writer->parts[INDEX_ROWS];
	const struct index_row *last = &own->last;

	if (!starts_piece && row.file == last->file && row.line == last->line &&
	    row.call == last->call)
		return;
	if (starts_piece || rows->items[own->row_count_at] == ROWS_IN_A_STRETCH ||
	    row.address - last->address > UINT32_MAX)
		start_stretch(own, row.address);
	rows->items[own->row_count_at]++;
	write_uleb(rows, (row.address - last->address) << ROW_CHANGE_BITS |
				 (row.file != last->file ? ROW_CHANGES_FILE : 0U) |
				 (row.call != last->call ? ROW_CHANGES_CALL : 0U));
	write_sleb(rows, (int64_t)row.line - last->line);
	if (row.file != last->file)
		write_uleb(rows, row.file);
	if (row.call != last->call)
		write_sleb(rows, (int64_t)row.call - last->call);
	own->last = row;
}

/* `pieces` are those of `by_address` that the unit has. */
static void write_unit(struct index_writer *writer, uint32_t place, const id_vec *pieces)
{
	SCRATCH_POOL(scratch, writer->pool);
	struct units *units = writer->units;
	struct unit *unit = units->list.items[place];
	const struct outline *outline = unit_outline(units, unit);
	struct unit_writer own = {
		writer,
		scratch,
		unit,
		place,
		line_table_read(scratch, unit->file, unit_header(units, unit), 1),
		.bodies = pool_new_array(scratch, struct written_body, outline->bodies.count)};

	vec_reserve(scratch, &own.borders, own.lines->addresses.count + 1);
	assert(own.borders.items);
	add_borders(&own, own.lines->addresses.items, own.lines->addresses.count);
	add_borders(&own, own.lines->sequences.starts, own.lines->sequences.count);
	add_borders(&own, outline->body_ranges.starts, outline->body_ranges.count);
	for (size_t i = 0; i < outline->bodies.count; i++) {
		own.bodies[i].copy = outline->bodies.items[i];
		write_body(&own, &own.bodies[i]);
	}
	size_t count = sort_distinct(own.borders.items, own.borders.count);

	vec_each (piece, pieces) {
		const uint64_t *ends = &units->by_address.starts[*piece];

		write_row(&own, row_at(&own, ends[0]), true);
		for (size_t i = count_up_to(own.borders.items, count, ends[0]);
		     i < count && own.borders.items[i] < ends[1]; i++)
			write_row(&own, row_at(&own, own.borders.items[i]), false);
	}
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct stretch_place *)a)->start,
		       ((const struct stretch_place *)b)->start);
}

static void write_addresses(struct index_writer *writer)
{
	const struct range_map *map = &writer->units->by_address;
	size_t unit_count = writer->units->list.count;
	id_vec *pieces = pool_new_array(writer->pool, id_vec, unit_count);

	for (uint32_t piece = 0; piece < map->count; piece++) {
		if (map->ids[piece] == NO_ID)
			vec_push(writer->pool, &writer->stretches,
				 (struct stretch_place){map->starts[piece], 0});
		else
			vec_push(writer->pool, &pieces[map->ids[piece]], piece);
	}
	for (uint32_t place = 0; place < unit_count; place++)
		if (pieces[place].count)
			write_unit(writer, place, &pieces[place]);
	vec_sort(&writer->stretches, by_start);
	vec_each (stretch, &writer->stretches) {
		buffer_add(&writer->parts[INDEX_STRETCH_STARTS], &stretch->start,
			   sizeof(stretch->start));
		buffer_add(&writer->parts[INDEX_STRETCH_OFFSETS], &stretch->offset,
			   sizeof(stretch->offset));
	}
}

/* False if a unit is split: what is known of it then depends on a file that can come and go. */
static bool write_units(struct index_writer *writer)
{
	struct units *units = writer->units;

	for (size_t place = 0; place < units->list.count; place++) {
		struct unit *unit = units->list.items[place];
		struct unit_facts facts = unit_facts_of(unit);
		struct index_unit kept = {text_offset(writer, facts.name),
					  text_offset(writer, facts.producer)};

		job_poll();
		if (split_file_name(unit))
			return false;
		buffer_add(&writer->parts[INDEX_UNITS], &kept, sizeof(kept));
	}
	return true;
}

static void write_files(struct index_writer *writer)
{
	struct units *units = writer->units;

	for (size_t place = 0; place < units->list.count; place++) {
		job_poll();
		unit_name_all_files(units, units->list.items[place]);
	}
	vec_each (file, &units->files)
		file_number(writer, *file);
}

static void write_symbols(struct index_writer *writer, uint32_t count)
{
	for (uint32_t symbol = 0; symbol < count; symbol++) {
		uint32_t number =
			function_number(writer, identities_of_symbol(&writer->identities, symbol));

		job_poll();
		buffer_add(&writer->parts[INDEX_SYMBOLS], &number, sizeof(number));
	}
}

static void write_file(struct index_writer *writer, struct binary *binary)
{
	static const char zeros[8];
	struct index_head head = {.missing_alt = text_offset(writer, writer->units->missing_alt)};
	struct cursor parts[1 + INDEX_PART_COUNT] = {cursor_over(&head, sizeof(head), false)};

	pack_text_block(writer);
	for (size_t i = 0; i < INDEX_PART_COUNT; i++) {
		struct buffer *part = &writer->parts[i];

		if (part->count > UINT32_MAX || writer->block_start > UINT32_MAX)
			return;
		head.sizes[i] = (uint32_t)part->count;
		buffer_add(part, zeros, index_padding(part->count));
		parts[1 + i] = cursor_over(part->items, part->count, false);
	}
	store_cache_write(writer->pool, dwarf_index_name(writer->pool, binary), parts,
			  COUNT_OF(parts));
}

/* It takes about as much memory as the entries do, and no recording should go to make room. */
static bool has_room(const struct binary *binary)
{
	struct elf_file *debug = binary_source(binary)->debug;

	return budget_used() + elf_unpacked_size(debug, elf_debug_info(debug)) < budget_limit();
}

void dwarf_index_write(struct pool *parent, struct binary *binary)
{
	if (!has_room(binary))
		return;
	SCRATCH_POOL(pool, parent);
	struct units *units = units_open(pool, binary);
	struct index_writer writer = {pool,
				      units,
				      identities_in(pool, binary, units),
				      .texts = interner_in(pool),
				      .text_block.pool = pool,
				      .file_numbers.pool = pool,
				      .function_numbers.pool = pool};

	for (size_t i = 0; i < INDEX_PART_COUNT; i++)
		writer.parts[i].pool = pool;
	mark_text_block(&writer);
	/* Nothing stands at offset 0, which means none. */
	buffer_add_char(&writer.text_block, 0);
	buffer_add_char(&writer.parts[INDEX_ROWS], 0);
	buffer_add_char(&writer.parts[INDEX_CALLS], 0);
	if (!units->list.count || !write_units(&writer))
		return;
	write_files(&writer);
	write_addresses(&writer);
	write_symbols(&writer, binary_symbol_count(binary));
	/* Again, for the units that dwz made, which only a reference leads to. */
	write_files(&writer);
	/* A file that was overwritten may have been read only in part. */
	if (!binary_lost_path(binary))
		write_file(&writer, binary);
}
