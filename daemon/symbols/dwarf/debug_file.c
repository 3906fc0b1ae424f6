/*
 * libdw unpacks every compressed section, one after the other, and knows no zstd. So packed
 * sections go into a small ELF image of our own, side by side, and libdw reads that.
 */
#include "symbols/dwarf/debug_file.h"

#include <gelf.h>
#include <zlib.h>
#include <zstd.h>

#include "base/parallel.h"

enum {
	PACKED_NOT = 0,
	PACKED_ZLIB = ELFCOMPRESS_ZLIB,
	PACKED_ZSTD = 2,
	/* A section that claims to shrink more than this is damaged. */
	MAX_PACKING_RATIO = 2000,
	MAX_NAME_SIZE = 24,
	HOST_ORDER = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB,
};

static const char *const section_names[DEBUG_SECTION_COUNT] = {
	[DEBUG_INFO] = "info",	       [DEBUG_LINE] = "line",
	[DEBUG_ABBREV] = "abbrev",     [DEBUG_STR] = "str",
	[DEBUG_TYPES] = "types",       [DEBUG_STR_OFFSETS] = "str_offsets",
	[DEBUG_LINE_STR] = "line_str", [DEBUG_ADDR] = "addr",
	[DEBUG_RANGES] = "ranges",     [DEBUG_RNGLISTS] = "rnglists",
	[DEBUG_CU_INDEX] = "cu_index",
};

struct stored_section {
	struct cursor bytes;
	unsigned packing;
	size_t size;	 /* when unpacked */
	uint8_t *target; /* in the image */
};

struct survey {
	struct stored_section sections[DEBUG_SECTION_COUNT];
	bool swapped, needs_image;
	uint64_t code_start, code_end;
};

struct image_head {
	Elf64_Ehdr file;
	Elf64_Shdr sections[2 + DEBUG_SECTION_COUNT]; /* none, the names, then ours */
	char names[(1 + DEBUG_SECTION_COUNT) * MAX_NAME_SIZE];
};

static size_t section_named(const char *name)
{
	if (!starts_with(name, ".debug_") && !starts_with(name, ".zdebug_"))
		return DEBUG_SECTION_COUNT;
	const char *stem = strchr(name, '_') + 1;
	size_t which = 0;

	for (; which < DEBUG_SECTION_COUNT; which++) {
		if (!starts_with(stem, section_names[which]))
			continue;
		const char *rest = stem + strlen(section_names[which]);

		if (!*rest || strcmp(rest, ".dwo") == 0)
			break;
	}
	return which;
}

static struct stored_section read_stored(Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
					 const char *name, bool swapped)
{
	const Elf_Data *data = elf_rawdata(section, NULL);
	struct stored_section stored = {0};

	if (!data || !data->d_buf)
		return stored;
	stored.bytes = cursor_over(data->d_buf, data->d_size, swapped);
	stored.size = data->d_size;
	if (header->sh_flags & SHF_COMPRESSED) {
		bool wide = gelf_getclass(elf) == ELFCLASS64;
		struct cursor head =
			cursor_split(&stored.bytes, wide ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr));

		stored.packing = cursor_u32(&head);
		stored.size = cursor_u32(&head);
		if (wide)
			stored.size = cursor_u64(&head);
	} else if (starts_with(name, ".zdebug_")) {
		struct cursor head = cursor_split(&stored.bytes, 12);

		head.swapped = HOST_ORDER != ELFDATA2MSB;
		cursor_u32(&head);
		stored.packing = PACKED_ZLIB;
		stored.size = cursor_u64(&head);
	}
	if (stored.size / MAX_PACKING_RATIO > data->d_size)
		stored.size = 0;
	return stored;
}

static struct survey survey_of(Elf *elf)
{
	struct survey survey = {.code_start = UINT64_MAX};
	GElf_Ehdr file;
	GElf_Shdr header;
	size_t names;

	if (!elf || !gelf_getehdr(elf, &file) || elf_getshdrstrndx(elf, &names))
		return survey;
	survey.swapped = file.e_ident[EI_DATA] != HOST_ORDER;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;

		if (!name)
			continue;
		/* Until they are relocated, as in a kernel module, all its offsets are wrong. */
		if (ends_with(name, ".debug_info") && starts_with(name, ".rel") &&
		    file.e_type == ET_REL)
			return (struct survey){0};
		if ((header.sh_flags & SHF_EXECINSTR) && header.sh_size) {
			survey.code_start = LESSER(survey.code_start, header.sh_addr);
			survey.code_end = GREATER(survey.code_end, header.sh_addr + header.sh_size);
		}
		size_t which = section_named(name);

		if (which == DEBUG_SECTION_COUNT || header.sh_type == SHT_NOBITS)
			continue;
		struct stored_section stored =
			read_stored(elf, section, &header, name, survey.swapped);

		/* A .dwo can repeat a section for each type unit. The largest has the code. */
		survey.needs_image |= stored.packing || survey.sections[which].size;
		if (stored.size > survey.sections[which].size)
			survey.sections[which] = stored;
	}
	return survey;
}

/* A damaged section ends up as zeros, which read as nothing. */
static void unpack_section(void *context, size_t which)
{
	const struct stored_section *section = &((struct survey *)context)->sections[which];
	const uint8_t *bytes = section->bytes.at;
	size_t size = cursor_left(&section->bytes);
	uLongf room = section->size;
	bool whole = true;

	if (!section->size)
		return;
	if (section->packing == PACKED_ZLIB)
		whole = uncompress(section->target, &room, bytes, size) == Z_OK;
	else if (section->packing == PACKED_ZSTD)
		whole = ZSTD_decompress(section->target, room, bytes, size) == room;
	else if (section->packing == PACKED_NOT)
		memcpy(section->target, bytes, LESSER(size, room));
	if (!whole)
		memset(section->target, 0, section->size);
}

static void put_in_order(void *items, size_t size, Elf_Type type, unsigned order)
{
	Elf_Data data = {.d_buf = items, .d_type = type, .d_size = size, .d_version = EV_CURRENT};

	elf64_xlatetof(&data, &data, order);
}

/* Also gives each section its place in the image. */
static void write_head(struct image_head *head, struct survey *survey)
{
	unsigned order = survey->swapped ? ELFDATA2LSB + ELFDATA2MSB - HOST_ORDER : HOST_ORDER;
	size_t offset = sizeof(*head);

	head->file = (Elf64_Ehdr){.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					      (unsigned char)order, EV_CURRENT},
				  .e_type = ET_DYN,
				  .e_version = EV_CURRENT,
				  .e_shoff = offsetof(struct image_head, sections),
				  .e_ehsize = sizeof(Elf64_Ehdr),
				  .e_shentsize = sizeof(Elf64_Shdr),
				  .e_shnum = COUNT_OF(head->sections),
				  .e_shstrndx = 1};
	head->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
					 .sh_offset = offsetof(struct image_head, names),
					 .sh_size = sizeof(head->names)};
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		size_t name = (1 + i) * MAX_NAME_SIZE, size = survey->sections[i].size;

		stpcpy(stpcpy(head->names + name, ".debug_"), section_names[i]);
		head->sections[2 + i] = (Elf64_Shdr){.sh_name = size ? (Elf64_Word)name : 0,
						     .sh_type = SHT_PROGBITS,
						     .sh_offset = offset,
						     .sh_size = size};
		survey->sections[i].target = (uint8_t *)head + offset;
		offset += size;
	}
	put_in_order(&head->file, sizeof(head->file), ELF_T_EHDR, order);
	put_in_order(head->sections, sizeof(head->sections), ELF_T_SHDR, order);
}

static void end_elf(void *elf)
{
	elf_end(elf);
}

static void end_dwarf(void *dwarf)
{
	dwarf_end(dwarf);
}

/* Afterwards the survey describes the image. */
static Elf *make_image(struct pool *pool, struct survey *survey)
{
	size_t size = sizeof(struct image_head) + 1;

	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
		size += survey->sections[i].size;
	void *image = pool_array(pool, size, 1);

	write_head(image, survey);
	if (survey->needs_image)
		parallel_each(DEBUG_SECTION_COUNT, unpack_section, survey);
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		struct stored_section *section = &survey->sections[i];

		section->bytes = cursor_over(section->target, section->size, survey->swapped);
	}
	Elf *elf = elf_memory(image, size);

	pool_defer(pool, end_elf, elf);
	return elf;
}

static Dwarf *begin_dwarf(struct pool *pool, Elf *elf)
{
	Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;

	pool_defer(pool, end_dwarf, dwarf);
	return dwarf;
}

static struct debug_file open_surveyed(struct pool *pool, Elf *elf, struct survey *survey)
{
	struct debug_file file = {.code_start = survey->code_start, .code_end = survey->code_end};
	struct survey blank = {.sections[DEBUG_LINE].size = 1};

	if (!survey->sections[DEBUG_INFO].size && !survey->sections[DEBUG_STR].size)
		return file;
	/* With no dwz file of its own, libdw would open whatever path the file names. */
	Dwarf *no_alt = begin_dwarf(pool, make_image(pool, &blank));

	/* dwz can leave a file of strings alone, which libdw takes only beside a line section. */
	if (!survey->sections[DEBUG_INFO].size && !survey->sections[DEBUG_LINE].size) {
		survey->sections[DEBUG_LINE] =
			(struct stored_section){cursor_over("", 1, false), .size = 1};
		survey->needs_image = true;
	}
	file.dwarf = begin_dwarf(pool, survey->needs_image ? make_image(pool, survey) : elf);
	if (file.dwarf)
		dwarf_setalt(file.dwarf, no_alt);
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
		file.sections[i] = survey->sections[i].bytes;
	return file;
}

struct debug_file debug_file_open(struct pool *pool, Elf *elf)
{
	struct survey survey = survey_of(elf);

	return open_surveyed(pool, elf, &survey);
}

struct debug_file debug_file_assemble(struct pool *pool,
				      const struct cursor sections[DEBUG_SECTION_COUNT])
{
	struct survey survey = {.swapped = sections[DEBUG_INFO].swapped, .needs_image = true};

	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
		survey.sections[i] =
			(struct stored_section){sections[i], .size = cursor_left(&sections[i])};
	return open_surveyed(pool, NULL, &survey);
}

bool debug_file_has_lines(Elf *elf)
{
	struct survey survey = survey_of(elf);

	return survey.sections[DEBUG_INFO].size && survey.sections[DEBUG_LINE].size;
}
