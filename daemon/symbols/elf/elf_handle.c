#include "symbols/elf/elf_handle.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/guard.h"
#include "base/parallel.h"
#include "symbols/elf/unpack.h"

enum {
	COMPRESSED_WITH_ZSTD = 2, /* older headers lack ELFCOMPRESS_ZSTD */
	MAX_RATIO = 4096,
	LARGEST_PAGE = 65536,
	SPARE_ZEROS = 64,
	LARGE_SECTION = 1 << 20
};

struct packed_section {
	struct elf_file *file;
	enum packing packing;
	uint64_t header_size;
	const struct elf_section *section;
	uint64_t size; /* once it is unpacked; 0 if it cannot be */
	struct lazy unpacked;
};

static uint64_t round_up(uint64_t size, uint64_t unit)
{
	return (size + unit - 1) / unit * unit;
}

static void read_compression_header(struct packed_section *packed)
{
	struct elf_file *file = packed->file;
	struct elf_section start = *packed->section;

	start.size = packed->header_size = file->wide ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);

	struct cursor header = elf_section_bytes(file, &start);
	uint32_t type = cursor_u32(&header);
	uint64_t size = header.overrun ? 0 : elf_unpacked_size(file, packed->section);

	packed->packing = type == COMPRESSED_WITH_ZSTD ? PACKING_ZSTD : PACKING_ZLIB;
	if (size <= UINT32_MAX && size / MAX_RATIO <= packed->section->size)
		packed->size = size;
}

/* Returns one for each section, compressed or not. */
static void *list_packed_sections(void *context, struct pool *pool)
{
	struct elf_file *file = context;
	struct packed_section *sections =
		pool_new_array(pool, struct packed_section, file->section_count);

	for (size_t i = 0; i < file->section_count; i++) {
		sections[i].file = file;
		sections[i].section = &file->sections[i];
		if (file->sections[i].flags & SHF_COMPRESSED)
			read_compression_header(&sections[i]);
	}
	return sections;
}

/*
 * Reads the compressed bytes into the end of the room that they unpack to, so that they take no
 * memory of their own. What is written stays behind what is still to be read, as no part of a zlib
 * stream is much larger than its contents. Should it not, the checksum fails, and this gives NULL.
 */
static uint8_t *unpack_in_place(const struct packed_section *packed, struct pool *parent)
{
	const struct elf_section *section = packed->section;
	uint64_t file_size = file_copy_size(packed->file->copy);

	if (packed->packing != PACKING_ZLIB || section->size < LARGE_SECTION ||
	    section->size > LESSER(packed->size, file_size) ||
	    section->offset > file_size - section->size)
		return NULL;
	SCRATCH_POOL(pool, parent);
	size_t room_size = packed->size + packed->size / 1024 + 2 * (size_t)LARGEST_PAGE;
	size_t packed_size = section->size - packed->header_size;
	uint8_t *room = pool_array(pool, room_size, 1), *input = room + room_size - packed_size;
	struct error *error = file_copy_read(
		packed->file->copy, section->offset + packed->header_size, packed_size, input);
	bool is_read = !error;

	error_free(error);
	if (!is_read || !unpack_exactly(packed->packing, input, packed_size, room, packed->size))
		return NULL;
	memset(room + packed->size, 0, SPARE_ZEROS);
	pool = NULL;
	return room;
}

/* The spare zeros end a string that a damaged section leaves open. */
static void *unpack_section(void *context, struct pool *pool)
{
	struct packed_section *packed = context;
	uint8_t *room = unpack_in_place(packed, pool);

	if (room || !packed->size)
		return room;
	struct cursor bytes = elf_section_bytes(packed->file, packed->section);

	if (!cursor_take(&bytes, packed->header_size, 1))
		return NULL;
	room = pool_array(pool, packed->size + SPARE_ZEROS, 1);
	return unpack_exactly(packed->packing, bytes.at, cursor_left(&bytes), room, packed->size)
		       ? room
		       : NULL;
}

static bool is_wanted(const struct elf_section *section, bool with_dwarf)
{
	static const char *const unused[] = {"loc", "mac", "pub", "gnu_pub", "names", "gdb"};
	const char *dwarf = starts_with(section->name, ".debug_")    ? section->name + 7
			    : starts_with(section->name, ".zdebug_") ? section->name + 8
								     : NULL;

	if (!dwarf)
		return section->type != SHT_PROGBITS || starts_with(section->name, ".eh_frame") ||
		       starts_with(section->name, ".gnu_debug") ||
		       starts_with(section->name, ".got") || strcmp(section->name, ".comment") == 0;
	return !STARTS_WITH_ANY(dwarf, unused) && (with_dwarf || strcmp(dwarf, "frame") == 0);
}

struct view {
	struct elf_file *file;
	struct packed_section *packed; /* by section index */
	bool with_dwarf;
	uint8_t *bytes;
	size_t size;
	Elf *elf;
};

/* Copies or unpacks a section, if the view shows it. */
static bool prepare_section(const struct view *view, size_t index)
{
	struct packed_section *packed = &view->packed[index];

	if (!is_wanted(packed->section, view->with_dwarf))
		return false;
	if (packed->section->flags & SHF_COMPRESSED)
		return lazy_get(&packed->unpacked, view->file->entry.pool, unpack_section, packed);
	return !elf_section_bytes(view->file, packed->section).overrun;
}

static void prepare_step(void *context, size_t index)
{
	prepare_section(context, index);
}

static uint8_t *put_number(const struct elf_file *file, uint8_t *at, size_t size, uint64_t value)
{
	uint64_t wide = file->swapped ? __builtin_bswap64(value) : value;
	uint32_t narrow = file->swapped ? __builtin_bswap32((uint32_t)value) : (uint32_t)value;

	memcpy(at, size == 8 ? (void *)&wide : (void *)&narrow, size);
	return at + size;
}

static void rewrite_header(const struct view *view, size_t index)
{
	const struct elf_file *file = view->file;
	struct elf_section section = file->sections[index];
	size_t word = file->wide ? 8 : 4;
	uint8_t *at = view->bytes + file->section_table + sizeof(uint32_t) +
		      index * (file->wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));

	if (!prepare_section(view, index))
		section.type = SHT_NOBITS;
	else if (section.flags & SHF_COMPRESSED)
		section.offset = section.size = 0;
	at = put_number(file, at, 4, section.type);
	at = put_number(file, at, word, section.flags & ~(uint64_t)SHF_COMPRESSED);
	at = put_number(file, at + word, word, section.offset);
	put_number(file, at, word, section.size);
}

/* An unpacked section lies outside the mapping. Its header says that it is empty. */
static void attach_unpacked(const struct view *view, size_t index)
{
	const struct packed_section *packed = &view->packed[index];

	if (!(packed->section->flags & SHF_COMPRESSED) || !prepare_section(view, index))
		return;
	Elf_Scn *section = elf_getscn(view->elf, index);
	/* Some versions of libdw ask for the one, and some for the other. */
	Elf_Data *converted = elf_getdata(section, NULL), *raw = elf_rawdata(section, NULL);

	if (!converted || !raw)
		return;
	converted->d_buf = raw->d_buf = packed->unpacked.value;
	converted->d_size = raw->d_size = packed->size;
}

/*
 * libdw uses the search table only if its section comes first. BOLT and gold put it last, and libdw
 * would then read all entries up to the one it seeks.
 */
static void list_search_table_first(const struct view *view)
{
	const struct elf_file *file = view->file;
	const struct elf_section *frames = elf_section_named(file, ".eh_frame"),
				 *table = elf_section_named(file, ".eh_frame_hdr");

	if (!frames || !table || table < frames)
		return;
	size_t size = file->wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	uint8_t *first = view->bytes + file->section_table +
			 (size_t)(frames - file->sections) * size,
		*second = first + (size_t)(table - frames) * size, kept[sizeof(Elf64_Shdr)];

	memcpy(kept, first, size);
	memcpy(first, second, size);
	memcpy(second, kept, size);
}

static void close_view(void *argument)
{
	struct view *view = argument;

	elf_end(view->elf);
	munmap(view->bytes, view->size);
}

/* Each handle has a copy-on-write mapping of its own, as libelf and we write to its headers. */
static void map_view(struct view *view, struct pool *pool)
{
	/* The spare zeros end a string that a damaged section leaves open. */
	view->size = round_up(file_copy_size(view->file->copy), LARGEST_PAGE) + LARGEST_PAGE;
	view->bytes = mmap(NULL, view->size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (view->bytes == MAP_FAILED)
		guard_raise(error_errno(errno, "cannot map a copy of %s", view->file->path));
	pool_defer(pool, close_view, view);
	file_copy_map_at(view->file->copy, view->bytes);
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

Elf *elf_handle_open(struct elf_file *file, bool with_dwarf, struct pool *pool)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct view *view = pool_new(pool, struct view);

	pthread_once(&once, start_libelf);
	view->file = registry_hold(pool, file);
	view->packed = lazy_get(&file->unpacked, file->entry.pool, list_packed_sections, file);
	view->with_dwarf = with_dwarf;
	/* Without sections, call-frame information is found through the segments. */
	if (!file->section_count && !file_copy_bytes(file->copy, 0, file_copy_size(file->copy)))
		return NULL;
	if (with_dwarf && elf_debug_info(file) && elf_debug_info(file)->flags & SHF_COMPRESSED)
		parallel_each(file->section_count, prepare_step, view);
	else
		for (size_t i = 0; i < file->section_count; i++)
			prepare_section(view, i);
	map_view(view, pool);
	for (size_t i = 1; i < file->section_count; i++)
		rewrite_header(view, i);
	list_search_table_first(view);
	view->elf = elf_memory((char *)view->bytes, view->size);
	for (size_t i = 1; view->elf && i < file->section_count; i++)
		attach_unpacked(view, i);
	return view->elf;
}
