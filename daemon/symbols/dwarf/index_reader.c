/* The file has passed its checksum. Even so, no offset in it is followed unchecked. */
#include <inttypes.h>
#include <zstd.h>

#include "base/guard.h"
#include "base/hash.h"
#include "base/sorted.h"
#include "store/store.h"
#include "symbols/binary_source.h"
#include "symbols/dwarf/encoding.h"
#include "symbols/dwarf/index.h"
#include "symbols/dwarf/index_format.h"

enum {
	/* Less is read in about the time that the rest of a first query takes. */
	LARGE_DEBUG_INFO = 16 << 20
};

struct dwarf_index {
	struct pool *pool;
	struct cursor parts[INDEX_PART_COUNT];
	ZSTD_DCtx *unpacker;
	const char *missing_alt;
	struct source_file *files;
	size_t file_count;
	/* Each is made on first use. */
	const char **text_blocks;
	const struct function **functions;
};

#define items_of(index, part, type) ((const type *)(const void *)(index)->parts[part].at)
#define count_of(index, part, type) (cursor_left(&(index)->parts[part]) / sizeof(type))

bool dwarf_index_is_worthwhile(const struct binary *binary)
{
	struct elf_file *debug = binary_source(binary)->debug;

	return debug && elf_unpacked_size(debug, elf_debug_info(debug)) >= LARGE_DEBUG_INFO;
}

/* Size and time are the same for the store's copy of a file, which has another inode. */
static void describe_file(struct buffer *text, const struct elf_file *file)
{
	if (!file) {
		buffer_add_text(text, " none");
		return;
	}
	const struct stamp *stamp = &file->stamp;
	uint64_t layout = 0;

	for (size_t i = 0; i < file->section_count; i++)
		layout = hash_words(file->sections[i].size, layout + file->sections[i].address);
	buffer_printf(text, " %s %" PRIu64 " %" PRId64 " %" PRIx64,
		      build_id_format(&file->build_id).text, stamp->identity.size,
		      stamp->identity.mtime_ns, layout);
	if (!file->build_id.size)
		buffer_printf(text, " %" PRIu64 " %" PRId64 " %s", stamp->identity.inode,
			      stamp->changed_ns, file->path);
}

static uint64_t hash_section(struct elf_file *file, const struct elf_section *section,
			     uint64_t seed)
{
	if (!section)
		return seed;
	struct cursor bytes = elf_section_bytes(file, section);

	return hash_bytes(bytes.at, cursor_left(&bytes), seed);
}

static uint64_t hash_table(struct elf_file *file, uint32_t type, uint64_t seed)
{
	const struct elf_section *table = elf_section_of_type(file, type);

	return hash_section(file, table, hash_section(file, elf_linked_section(file, table), seed));
}

static uint64_t hash_of_symbols(struct binary *binary)
{
	const struct binary_source *source = binary_source(binary);
	uint64_t hash = hash_table(source->code, SHT_DYNSYM, binary_symbol_count(binary));

	return source->symbols
		       ? hash_table(source->symbols, SHT_SYMTAB, hash)
		       : hash_section(source->code,
				      elf_section_named(source->code, ".gnu_debugdata"), hash);
}

/*
 * A build-id is not enough: `strip`, `objcopy --redefine-sym`, `dwz` and `debugedit` all keep it.
 * The functions depend on the symbols, wherever those came from, and on the debug files.
 */
struct cache_name dwarf_index_name(struct pool *pool, struct binary *binary)
{
	const struct binary_source *source = binary_source(binary);
	struct buffer text = {.pool = pool};

	buffer_printf(&text, "%" PRIx64, hash_of_symbols(binary));
	describe_file(&text, source->debug);
	describe_file(&text, source->alt);
	return (struct cache_name){store_key(pool, "dwarf-index", "%s", buffer_text(&text)), ""};
}

static const char *unpack_text_block(const struct dwarf_index *index, size_t block)
{
	const uint64_t *texts = items_of(index, INDEX_TEXT_STARTS, uint64_t) + block,
		       *frames = items_of(index, INDEX_FRAME_STARTS, uint64_t) + block;
	struct cursor rest = cursor_from(index->parts[INDEX_PACKED_TEXTS], frames[0]);
	struct cursor frame = cursor_split(&rest, frames[1] - frames[0]);
	size_t size = (uint32_t)(texts[1] - texts[0]);
	uint8_t *bytes = pool_array(index->pool, size + 1, 1);

	if (!index->unpacker || ZSTD_decompressDCtx(index->unpacker, bytes, size, frame.at,
						    cursor_left(&frame)) != size)
		guard_raise(error_new(ERROR_MEMORY, "zstd cannot unpack the names in an index"));
	return (const char *)bytes;
}

static const char *text_at(const struct dwarf_index *index, uint32_t offset)
{
	const uint64_t *starts = items_of(index, INDEX_TEXT_STARTS, uint64_t);
	size_t marks = count_of(index, INDEX_TEXT_STARTS, uint64_t);
	size_t block = count_up_to(starts, marks, offset) - 1;

	if (!offset || block >= marks - 1)
		return NULL;
	if (!index->text_blocks[block])
		index->text_blocks[block] = unpack_text_block(index, block);
	return index->text_blocks[block] + (offset - starts[block]);
}

static const char *name_at(const struct dwarf_index *index, uint32_t offset)
{
	const char *text = text_at(index, offset);

	return text ? text : "";
}

static const struct source_file *file_at(const struct dwarf_index *index, uint64_t number)
{
	return number - 1 < index->file_count ? &index->files[number - 1] : NULL;
}

static const struct function *function_at(struct dwarf_index *index, uint64_t number)
{
	if (number - 1 >= count_of(index, INDEX_FUNCTIONS, struct index_function))
		return NULL;
	const struct index_function *kept =
		&items_of(index, INDEX_FUNCTIONS, struct index_function)[number - 1];

	if (!index->functions[number - 1])
		index->functions[number - 1] = pool_copy(
			index->pool,
			&(struct function){name_at(index, kept->name),
					   name_at(index, kept->signature),
					   text_at(index, kept->unit), file_at(index, kept->file),
					   kept->line, file_at(index, kept->lambda_file),
					   .lambda_line = kept->lambda_line},
			sizeof(struct function));
	return index->functions[number - 1];
}

static void list_files(struct dwarf_index *index)
{
	index->file_count = count_of(index, INDEX_FILES, struct index_file);
	index->files = pool_new_array(index->pool, struct source_file, index->file_count);
	for (size_t i = 0; i < index->file_count; i++) {
		const struct index_file *kept = &items_of(index, INDEX_FILES, struct index_file)[i];
		struct source_file *file = &index->files[i];

		file->path = name_at(index, kept->path);
		file->compilation_folder = text_at(index, kept->compilation_folder);
		file->has_md5 = kept->has_md5;
		memcpy(file->md5, kept->md5, sizeof(file->md5));
	}
}

static bool is_sound(const struct dwarf_index *index, uint32_t symbol_count)
{
	size_t marks = count_of(index, INDEX_TEXT_STARTS, uint64_t);
	const uint64_t *starts = items_of(index, INDEX_TEXT_STARTS, uint64_t);

	for (size_t i = 1; i < marks; i++)
		if (starts[i] < starts[i - 1] || starts[i] > UINT32_MAX)
			return false;
	if (!marks || count_of(index, INDEX_FRAME_STARTS, uint64_t) != marks ||
	    count_of(index, INDEX_SYMBOLS, uint32_t) != symbol_count ||
	    count_of(index, INDEX_STRETCH_STARTS, uint64_t) !=
		    count_of(index, INDEX_STRETCH_OFFSETS, uint32_t))
		return false;
	for (uint32_t symbol = 0; symbol < symbol_count; symbol++)
		if (items_of(index, INDEX_SYMBOLS, uint32_t)[symbol] - 1 >=
		    count_of(index, INDEX_FUNCTIONS, struct index_function))
			return false;
	return true;
}

static void free_unpacker(void *unpacker)
{
	ZSTD_freeDCtx(unpacker);
}

struct dwarf_index *dwarf_index_read(struct pool *parent, struct binary *binary)
{
	if (!store_folder())
		return NULL;
	SCRATCH_POOL(scratch, parent);
	struct pool *pool = pool_create(scratch);
	struct cursor bytes = store_cache_read(pool, dwarf_index_name(scratch, binary));
	const struct index_head *head = (const void *)cursor_take(&bytes, 1, sizeof(*head));
	struct dwarf_index *index = pool_new(pool, struct dwarf_index);

	for (size_t part = 0; head && part < INDEX_PART_COUNT; part++) {
		index->parts[part] = cursor_split(&bytes, head->sizes[part]);
		cursor_take(&bytes, index_padding(head->sizes[part]), 1);
	}
	if (!head || bytes.overrun || !is_sound(index, binary_symbol_count(binary)))
		return NULL;
	index->pool = pool;
	index->unpacker = ZSTD_createDCtx();
	pool_defer(pool, free_unpacker, index->unpacker);
	index->text_blocks =
		pool_new_array(pool, const char *, count_of(index, INDEX_TEXT_STARTS, uint64_t));
	index->missing_alt = text_at(index, head->missing_alt);
	index->functions = pool_new_array(pool, const struct function *,
					  count_of(index, INDEX_FUNCTIONS, struct index_function));
	list_files(index);
	pool_adopt(parent, pool);
	return index;
}

const struct function *dwarf_index_function_of_symbol(struct dwarf_index *index, uint32_t symbol)
{
	return function_at(index, items_of(index, INDEX_SYMBOLS, uint32_t)[symbol]);
}

struct index_stretch {
	uint64_t start;
	size_t row_count; /* 0 outside all units */
	uint64_t unit;
	struct cursor rows;
};

static struct index_stretch stretch_at(const struct dwarf_index *index, uint64_t address)
{
	const uint64_t *starts = items_of(index, INDEX_STRETCH_STARTS, uint64_t);
	size_t below =
		count_up_to(starts, count_of(index, INDEX_STRETCH_STARTS, uint64_t), address);
	uint32_t offset = below ? items_of(index, INDEX_STRETCH_OFFSETS, uint32_t)[below - 1] : 0;

	if (!offset)
		return (struct index_stretch){0};
	struct index_stretch stretch = {starts[below - 1],
					.rows = cursor_from(index->parts[INDEX_ROWS], offset)};

	stretch.row_count = read_byte(&stretch.rows);
	stretch.unit = read_uleb(&stretch.rows);
	return stretch;
}

static struct index_row row_at(const struct dwarf_index *index, uint64_t address)
{
	struct index_stretch stretch = stretch_at(index, address);
	struct index_row row = {.address = stretch.start};

	for (; stretch.row_count; stretch.row_count--) {
		uint64_t changes = read_uleb(&stretch.rows);

		row.address += changes >> ROW_CHANGE_BITS;
		if (row.address > address)
			break;
		row.line += (uint32_t)read_leb128(&stretch.rows, true);
		if (changes & ROW_CHANGES_FILE)
			row.file = (uint32_t)read_uleb(&stretch.rows);
		if (changes & ROW_CHANGES_CALL)
			row.call += (uint32_t)read_leb128(&stretch.rows, true);
	}
	return row;
}

struct location dwarf_index_locate(struct dwarf_index *index, uint64_t address, struct pool *pool,
				   location_vec *inlined)
{
	struct index_row row = row_at(index, address);
	struct location level = {.file = file_at(index, row.file), .line = row.line};

	for (uint64_t offset = row.call; offset;) {
		struct cursor call = cursor_from(index->parts[INDEX_CALLS], offset);

		level.function = function_at(index, read_uleb(&call));
		uint64_t distance = read_uleb(&call);

		if (!distance || distance >= offset)
			break;
		vec_push(pool, inlined, level);
		level.file = file_at(index, read_uleb(&call));
		level.line = (uint32_t)read_uleb(&call);
		offset -= distance;
	}
	return level;
}

struct unit_facts dwarf_index_unit_at(const struct dwarf_index *index, uint64_t address)
{
	struct index_stretch stretch = stretch_at(index, address);

	if (!stretch.row_count || stretch.unit >= count_of(index, INDEX_UNITS, struct index_unit))
		return (struct unit_facts){0};
	struct index_unit unit = items_of(index, INDEX_UNITS, struct index_unit)[stretch.unit];

	return (struct unit_facts){text_at(index, unit.name), text_at(index, unit.producer)};
}

struct source_file *dwarf_index_files(const struct dwarf_index *index, size_t *count)
{
	*count = index->file_count;
	return index->files;
}

const char *dwarf_index_missing_alt(const struct dwarf_index *index)
{
	return index->missing_alt;
}
