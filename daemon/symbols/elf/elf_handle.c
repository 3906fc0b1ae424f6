#include "symbols/elf/elf_handle.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/guard.h"
#include "base/parallel.h"
#include "symbols/elf/unpack.h"

enum {
	COMPRESSED_WITH_ZSTD = 2, /* older headers lack ELFCOMPRESS_ZSTD */
	MAX_RATIO = 4096,
	LARGEST_PAGE = 65536
};

struct packed_section {
	struct elf_file *file;
	struct file_copy *copy;
	enum packing packing;
	uint64_t header_size;
	const struct elf_section *section;
	uint64_t offset, size; /* in `copy`; the size is 0 if it cannot be unpacked */
	struct lazy unpacked;
};

/* A handle sees the file, and after it this copy of the file's compressed sections. */
struct annex {
	struct file_copy *copy;		 /* NULL if nothing is compressed */
	struct packed_section *sections; /* by section index */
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

	cursor_take(&header, file->wide ? 4 : 0, 1);
	uint64_t size = elf_word(file, &header);

	packed->packing = type == COMPRESSED_WITH_ZSTD ? PACKING_ZSTD : PACKING_ZLIB;
	if (size <= UINT32_MAX && size / MAX_RATIO <= packed->section->size)
		packed->size = size;
}

static void *plan_annex(void *context, struct pool *pool)
{
	struct elf_file *file = context;
	struct annex *annex = pool_new(pool, struct annex);
	uint64_t size = 0;

	annex->sections = pool_new_array(pool, struct packed_section, file->section_count);
	for (size_t i = 0; i < file->section_count; i++) {
		struct packed_section *packed = &annex->sections[i];

		packed->file = file;
		packed->section = &file->sections[i];
		packed->offset = size;
		if (packed->section->flags & SHF_COMPRESSED)
			read_compression_header(packed);
		size += round_up(packed->size, 64);
	}
	annex->copy = size ? file_copy_blank(pool, size) : NULL;
	for (size_t i = 0; i < file->section_count; i++)
		annex->sections[i].copy = annex->copy;
	return annex;
}

static void *unpack_section(void *context, struct pool *pool UNUSED)
{
	struct packed_section *packed = context;
	struct cursor bytes = elf_section_bytes(packed->file, packed->section);

	if (!packed->size || !cursor_take(&bytes, packed->header_size, 1))
		return NULL;
	uint8_t *room = file_copy_room(packed->copy, packed->offset, packed->size);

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
	struct annex *annex;
	bool with_dwarf;
	uint8_t *bytes;
	size_t size, annex_offset;
	Elf *elf;
};

/* Copies or unpacks a section, if the view shows it. */
static bool prepare_section(const struct view *view, size_t index)
{
	struct packed_section *packed = &view->annex->sections[index];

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
	const struct packed_section *packed = &view->annex->sections[index];
	struct elf_section section = file->sections[index];
	size_t word = file->wide ? 8 : 4;
	uint8_t *at = view->bytes + file->section_table + sizeof(uint32_t) +
		      index * (file->wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));

	if (!prepare_section(view, index)) {
		section.type = SHT_NOBITS;
	} else if (section.flags & SHF_COMPRESSED) {
		section.offset = view->annex_offset + packed->offset;
		section.size = packed->size;
	}
	at = put_number(file, at, 4, section.type);
	at = put_number(file, at, word, section.flags & ~(uint64_t)SHF_COMPRESSED);
	at = put_number(file, at + word, word, section.offset);
	put_number(file, at, word, section.size);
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
	struct file_copy *annex = view->annex->copy;

	view->annex_offset = round_up(file_copy_size(view->file->copy), LARGEST_PAGE);
	view->size = view->annex_offset + (annex ? file_copy_size(annex) : 0);
	/* The spare zeros end a string that a damaged section leaves open. */
	view->size += LARGEST_PAGE;
	view->bytes = mmap(NULL, view->size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (view->bytes == MAP_FAILED)
		guard_raise(error_errno(errno, "cannot map a copy of %s", view->file->path));
	pool_defer(pool, close_view, view);
	file_copy_map_at(view->file->copy, view->bytes);
	if (annex)
		file_copy_map_at(annex, view->bytes + view->annex_offset);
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
	view->annex = lazy_get(&file->unpacked, file->entry.pool, plan_annex, file);
	view->with_dwarf = with_dwarf;
	/* Without sections, call-frame information is found through the segments. */
	if (!file->section_count && !file_copy_bytes(file->copy, 0, file_copy_size(file->copy)))
		return NULL;
	if (view->annex->copy && with_dwarf)
		parallel_each(file->section_count, prepare_step, view);
	else
		for (size_t i = 0; i < file->section_count; i++)
			prepare_section(view, i);
	map_view(view, pool);
	for (size_t i = 1; i < file->section_count; i++)
		rewrite_header(view, i);
	list_search_table_first(view);
	view->elf = elf_memory((char *)view->bytes, view->size);
	return view->elf;
}
