#include "symbols/dwarf/split.h"

#include <inttypes.h>

#include "base/guard.h"
#include "base/hash.h"
#include "store/store.h"
#include "symbols/dwarf/encoding.h"

enum {
	/* The columns of a package's index. The last is another section before DWARF 5. */
	COLUMN_INFO = 1,
	COLUMN_ABBREV = 3,
	COLUMN_STR_OFFSETS = 6,
	COLUMN_RNGLISTS = 8,
};

static void end_copy(void *elf)
{
	elf_end(elf);
}

/* A .dwo or .dwp, open until its pool goes. */
struct split_source {
	const char *path; /* NULL if it cannot be opened */
	struct file file;
};

static bool succeeded(struct error *error)
{
	bool has_failed = error != NULL;

	if (error && error_is_shortage(error))
		guard_raise(error);
	error_free(error);
	return !has_failed;
}

static struct split_source open_path(struct pool *pool, const char *path)
{
	struct split_source source = {0};

	source.path = succeeded(file_open(pool, path, &source.file)) ? path : NULL;
	return source;
}

static struct split_source open_stored(struct pool *pool, const char *key)
{
	struct store_entry entry = store_read(pool, key);
	struct split_source source = {0};

	if (entry.items.count)
		source.path = store_open(pool, entry.items.items, &source.file);
	return source;
}

static struct error *read_unchanged(void *context, uint64_t offset, size_t size, void *out)
{
	const struct split_source *source = context;

	TRY(file_read(&source->file, source->path, offset, size, out));
	return file_is_unchanged(&source->file)
		       ? NULL
		       : error_new(ERROR_FILE_CHANGED, "it was overwritten");
}

static void keep_in_store(struct pool *pool, const char *key, struct split_source *source)
{
	struct store_entry entry = store_read(pool, key);

	if (entry.items.count && store_holds(pool, entry.items.items))
		return;
	entry = (struct store_entry){.title = source->path};
	vec_push(pool, &entry.items,
		 (struct store_item){.name = "debug",
				     .path = source->path,
				     .size = source->file.identity.size,
				     .input = {.read = read_unchanged, .context = source}});
	store_write(key, entry, NULL);
}

static struct debug_file read_private_copy(struct pool *pool, const struct split_source *source)
{
	const struct file *file = &source->file;
	char magic[SELFMAG];
	Elf *elf = NULL;

	if (source->path && succeeded(file_read(file, source->path, 0, sizeof(magic), magic)) &&
	    memcmp(magic, ELFMAG, SELFMAG) == 0) {
		char *bytes = pool_array(pool, file->identity.size + 1, 1);

		if (succeeded(file_read(file, source->path, 0, file->identity.size, bytes)))
			elf = elf_memory(bytes, file->identity.size);
		pool_defer(pool, end_copy, elf);
	}
	return debug_file_open(pool, elf);
}

/* The row of the package's index that has the id, from 1; 0 if none has. */
static uint32_t find_row(struct cursor *index, uint32_t slot_count, uint64_t id)
{
	struct cursor ids = cursor_split(index, (uint64_t)slot_count * 8);
	struct cursor rows = cursor_split(index, (uint64_t)slot_count * 4);

	while (cursor_left(&ids)) {
		uint32_t row = cursor_u32(&rows);

		if (cursor_u64(&ids) == id)
			return row;
	}
	return 0;
}

static enum debug_section section_of_column(uint32_t column)
{
	switch (column) {
	case COLUMN_INFO:
		return DEBUG_INFO;
	case COLUMN_ABBREV:
		return DEBUG_ABBREV;
	case COLUMN_STR_OFFSETS:
		return DEBUG_STR_OFFSETS;
	case COLUMN_RNGLISTS:
		return DEBUG_RNGLISTS;
	default:
		return DEBUG_SECTION_COUNT;
	}
}

/* A unit's share of a package, as if it were a .dwo. */
static struct debug_file extract(struct pool *pool, const struct debug_file *package, uint64_t id)
{
	struct cursor index = cursor_from(package->sections[DEBUG_CU_INDEX], 4);
	uint64_t row_size = (uint64_t)cursor_u32(&index) * 4, row_count = cursor_u32(&index);
	uint32_t row = find_row(&index, cursor_u32(&index), id);
	struct cursor offsets = cursor_from(index, row * row_size);
	struct cursor sizes = cursor_from(offsets, row_count * row_size);
	struct cursor columns = cursor_split(&index, row_size);
	struct cursor sections[DEBUG_SECTION_COUNT] = {[DEBUG_STR] = package->sections[DEBUG_STR]};

	if (!row)
		return (struct debug_file){0};
	while (cursor_left(&columns)) {
		enum debug_section which = section_of_column(cursor_u32(&columns));
		uint32_t offset = cursor_u32(&offsets), size = cursor_u32(&sizes);

		if (which == DEBUG_SECTION_COUNT)
			continue;
		struct cursor rest = cursor_from(package->sections[which], offset);

		sections[which] = cursor_split(&rest, size);
	}
	return debug_file_assemble(pool, sections);
}

static uint64_t split_id(Dwarf_Die *unit)
{
	uint64_t id = 0;

	dwarf_cu_info(unit->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return die_number(unit, DW_AT_GNU_dwo_id, id);
}

/* Takes the file if it has the unit, which one that a later build wrote does not. */
static bool adopt(struct units *units, struct unit *unit, struct debug_file file)
{
	Dwarf_CU *handle = NULL;
	Dwarf_Die die;

	while (file.dwarf &&
	       dwarf_get_units(file.dwarf, handle, &handle, NULL, NULL, &die, NULL) == 0) {
		if (!die.addr || split_id(&die) != split_id(&unit->die))
			continue;
		const struct debug_file *kept = pool_copy(units->pool, &file, sizeof(file));

		idmap_put(&units->by_handle, (uintptr_t)handle,
			  idmap_get(&units->by_handle, (uintptr_t)unit->die.cu));
		unit->split_file = kept;
		unit->content = die;
		unit_describe(unit);
		return true;
	}
	return false;
}

static bool adopt_source(struct units *units, struct unit *unit, const struct split_source *source)
{
	struct pool *pool = pool_create(units->pool);

	if (adopt(units, unit, read_private_copy(pool, source)))
		return true;
	pool_destroy(pool);
	return false;
}

static bool adopt_dwo(struct units *units, struct unit *unit, const char *const paths[2])
{
	SCRATCH_POOL(scratch, units->pool);
	const char *key = store_key(scratch, "split-dwarf", "%s %" PRIx64, base_name(paths[0]),
				    split_id(&unit->die));
	struct split_source source;

	for (size_t i = 0; i < 2; i++) {
		source = open_path(scratch, paths[i]);
		if (adopt_source(units, unit, &source)) {
			keep_in_store(scratch, key, &source);
			return true;
		}
	}
	source = open_stored(scratch, key);
	return adopt_source(units, unit, &source);
}

/* The ids of a binary's units tell its build. */
static const char *key_of_package(struct pool *pool, struct units *units)
{
	uint64_t hash = 0;

	vec_each (unit, &units->list)
		if (split_id(&(*unit)->die) &&
		    dwarf_cu_getdwarf((*unit)->die.cu) == units->main.dwarf)
			hash = hash_words(split_id(&(*unit)->die), hash);
	return store_key(pool, "split-dwarf", "%" PRIx64, hash);
}

/* The package beside the binary is taken if it has the first unit that needs one. */
static struct debug_file *find_package(struct units *units, struct unit *unit)
{
	SCRATCH_POOL(scratch, units->pool);
	const char *key = key_of_package(scratch, units);
	struct split_source source =
		open_path(scratch, pool_printf(scratch, "%s.dwp", units->binary_path));
	struct debug_file package = read_private_copy(units->pool, &source);

	if (extract(scratch, &package, split_id(&unit->die)).dwarf)
		keep_in_store(scratch, key, &source);
	else if ((source = open_stored(scratch, key)).path)
		package = read_private_copy(units->pool, &source);
	return pool_copy(units->pool, &package, sizeof(package));
}

const char *split_file_name(struct unit *unit)
{
	const char *name = die_text(&unit->die, DW_AT_dwo_name);

	return name ? name : die_text(&unit->die, DW_AT_GNU_dwo_name);
}

void split_attach(struct units *units, struct unit *unit)
{
	const char *name = split_file_name(unit);

	if (!name || unit->split_file)
		return;
	SCRATCH_POOL(scratch, units->pool);
	const char *binary = units->binary_path;
	const char *as_built = *name == '/' || !unit->folder
				       ? name
				       : pool_printf(scratch, "%s/%s", unit->folder, name);
	const char *beside = pool_printf(scratch, "%.*s%s", (int)(base_name(binary) - binary),
					 binary, base_name(name));

	if (adopt_dwo(units, unit, (const char *const[]){as_built, beside}))
		return;
	if (!units->package)
		units->package = find_package(units, unit);
	if (!adopt(units, unit, extract(units->pool, units->package, split_id(&unit->die))))
		unit->missing_file = pool_strdup(units->pool, as_built);
}

struct range_reader {
	const struct unit *unit;
	Dwarf_Die skeleton;
	uint8_t address_size, offset_size;
	uint64_t base;
	uint32_t id;
	struct pool *pool;
	range_vec *ranges;
};

static uint64_t indexed_address(struct range_reader *reader, uint64_t index)
{
	uint64_t table = die_number(&reader->skeleton, DW_AT_addr_base,
				    die_number(&reader->skeleton, DW_AT_GNU_addr_base, 0));
	struct cursor entry = cursor_from(reader->unit->file->sections[DEBUG_ADDR],
					  table + index * reader->address_size);

	return read_sized(&entry, reader->address_size);
}

static void add_range(struct range_reader *reader, uint64_t start, uint64_t end)
{
	if (debug_file_has_code(reader->unit->file, start, end))
		vec_push(reader->pool, reader->ranges, (struct range){start, end, reader->id});
}

/* Before DWARF 5 the lists stay in the binary. */
static void read_address_pairs(struct range_reader *reader, uint64_t offset)
{
	struct cursor list =
		cursor_from(reader->unit->file->sections[DEBUG_RANGES],
			    die_number(&reader->skeleton, DW_AT_GNU_ranges_base, 0) + offset);

	for (;;) {
		uint64_t start = read_sized(&list, reader->address_size);
		uint64_t end = read_sized(&list, reader->address_size);

		if (!start && !end)
			return;
		if (start == (reader->address_size == 8 ? UINT64_MAX : UINT32_MAX))
			reader->base = end;
		else
			add_range(reader, reader->base + start, reader->base + end);
	}
}

static void read_range_list(struct range_reader *reader, uint64_t number, bool is_index)
{
	struct cursor list = reader->unit->split_file->sections[DEBUG_RNGLISTS];

	if (is_index) {
		list = cursor_from(list, reader->offset_size == 8 ? 20 : 12);
		struct cursor entry = cursor_from(list, number * reader->offset_size);

		number = read_sized(&entry, reader->offset_size);
	}
	list = cursor_from(list, number);
	/* A .dwo has no relocations, so it cannot use the kinds that hold an address. */
	for (uint8_t kind; (kind = read_byte(&list)) && kind <= DW_RLE_offset_pair;) {
		uint64_t first = read_uleb(&list);
		uint64_t start = kind == DW_RLE_offset_pair ? reader->base + first
							    : indexed_address(reader, first);

		if (kind == DW_RLE_base_addressx)
			reader->base = start;
		else if (kind == DW_RLE_startx_endx)
			add_range(reader, start, indexed_address(reader, read_uleb(&list)));
		else if (kind == DW_RLE_startx_length)
			add_range(reader, start, start + read_uleb(&list));
		else
			add_range(reader, start, reader->base + read_uleb(&list));
	}
}

/* The attribute as it is stored, since libdw would look it up in sections that a .dwo lacks. */
static bool read_raw(struct range_reader *reader, Dwarf_Die *die, unsigned name, unsigned *form,
		     uint64_t *number)
{
	struct cursor bytes = reader->unit->split_file->sections[DEBUG_INFO];
	Dwarf_Attribute attribute;

	if (!dwarf_attr(die, name, &attribute) || attribute.valp < bytes.at ||
	    attribute.valp >= bytes.end)
		return false;
	bytes.at = attribute.valp;
	*form = attribute.form;
	if (*form == DW_FORM_sec_offset)
		*number = read_sized(&bytes, reader->offset_size);
	else if (*form >= DW_FORM_addrx1 && *form <= DW_FORM_addrx4)
		*number = read_sized(&bytes, *form - DW_FORM_addrx1 + 1);
	else
		*number = read_uleb(&bytes);
	return !bytes.overrun;
}

void split_add_ranges(const struct unit *unit, Dwarf_Die *die, uint32_t id, struct pool *pool,
		      range_vec *ranges)
{
	struct range_reader reader = {unit, unit->die, .id = id, .pool = pool, .ranges = ranges};
	Dwarf_Half version = 0;
	unsigned form;
	uint64_t number;

	dwarf_cu_info(die->cu, &version, NULL, NULL, NULL, NULL, &reader.address_size,
		      &reader.offset_size);
	if (read_raw(&reader, die, DW_AT_ranges, &form, &number)) {
		dwarf_lowpc(&reader.skeleton, &reader.base);
		if (version < 5)
			read_address_pairs(&reader, number);
		else
			read_range_list(&reader, number, form == DW_FORM_rnglistx);
	} else if (read_raw(&reader, die, DW_AT_low_pc, &form, &number)) {
		uint64_t start = indexed_address(&reader, number);

		add_range(&reader, start, start + die_number(die, DW_AT_high_pc, 0));
	}
}
