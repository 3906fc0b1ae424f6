#include "symbols/dwarf/debug_file.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>

#include "symbols/dwarf/section_walk.h"
#include "symbols/unwind/frame_check.h"

enum {
	MAX_NAME_SIZE = 24,
};

static const char *const section_names[DEBUG_SECTION_COUNT] = {
	[DEBUG_INFO] = "info",	       [DEBUG_LINE] = "line",
	[DEBUG_ABBREV] = "abbrev",     [DEBUG_STR] = "str",
	[DEBUG_TYPES] = "types",       [DEBUG_STR_OFFSETS] = "str_offsets",
	[DEBUG_LINE_STR] = "line_str", [DEBUG_ADDR] = "addr",
	[DEBUG_RANGES] = "ranges",     [DEBUG_RNGLISTS] = "rnglists",
	[DEBUG_CU_INDEX] = "cu_index",
};

struct survey {
	struct cursor sections[DEBUG_SECTION_COUNT];
	bool swapped, needs_image;
	uint64_t code_start, code_end;
};

/* Sections that no file has in this form go into a small ELF image, for libdw to read. */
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

/* A binary's handle has its sections unpacked, but for those of the older kind; a .dwo has not. */
static struct cursor section_bytes(const struct section_walk *walk, bool swapped)
{
	Elf_Scn *section = walk->section;
	bool packed = (walk->header.sh_flags & SHF_COMPRESSED) && elf_compress(section, 0, 0) < 0;

	packed |= starts_with(walk->name, ".zdebug_") && elf_compress_gnu(section, 0, 0) < 0;
	const Elf_Data *data = packed ? NULL : elf_getdata(section, NULL);

	return data && data->d_buf ? cursor_over(data->d_buf, data->d_size, swapped)
				   : (struct cursor){0};
}

/* libelf unpacks these itself, into memory that the budget would not see. */
static void charge_for_unpacking(struct pool *pool, Elf *elf)
{
	for (struct section_walk walk = {.elf = elf}; section_walk_next(&walk);) {
		GElf_Chdr compression;
		uint64_t size = 0;

		if (walk.header.sh_flags & SHF_COMPRESSED)
			size = gelf_getchdr(walk.section, &compression) ? compression.ch_size : 0;
		else if (strstr(walk.name, ".zdebug_"))
			size = (uint64_t)GREATER(dwelf_scn_gnu_compressed_size(walk.section), 0);
		pool_charge(pool, LESSER(size, SIZE_MAX / 4));
	}
}

/* With -gsplit-dwarf=single, an object file has both halves. */
static bool has_both_halves(Elf *elf)
{
	bool has_skeleton = false, has_split = false;

	for (struct section_walk walk = {.elf = elf}; section_walk_next(&walk);) {
		has_skeleton |= ends_with(walk.name, "debug_info");
		has_split |= ends_with(walk.name, "debug_info.dwo");
	}
	return has_skeleton && has_split;
}

static struct survey survey_of(Elf *elf)
{
	struct survey survey = {.code_start = UINT64_MAX};
	GElf_Ehdr file;

	if (!elf || !gelf_getehdr(elf, &file))
		return survey;
	bool takes_split_half = file.e_type == ET_REL && has_both_halves(elf);

	survey.swapped = file.e_ident[EI_DATA] != HOST_ORDER;
	survey.needs_image = takes_split_half;
	for (struct section_walk walk = {.elf = elf}; section_walk_next(&walk);) {
		const char *name = walk.name;
		GElf_Shdr header = walk.header;

		if (takes_split_half && !ends_with(name, ".dwo"))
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
		struct cursor bytes = section_bytes(&walk, survey.swapped);

		/* A .dwo can repeat a section for each type unit. The largest has the code. */
		survey.needs_image |= cursor_left(&survey.sections[which]) > 0;
		if (cursor_left(&bytes) > cursor_left(&survey.sections[which]))
			survey.sections[which] = bytes;
	}
	return survey;
}

static void put_in_order(void *items, size_t size, Elf_Type type, unsigned order)
{
	Elf_Data data = {.d_buf = items, .d_type = type, .d_size = size, .d_version = EV_CURRENT};

	elf64_xlatetof(&data, &data, order);
}

/* Afterwards the survey describes the image. */
static void write_image(struct image_head *head, struct survey *survey)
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
		size_t name = (1 + i) * MAX_NAME_SIZE, size = cursor_left(&survey->sections[i]);

		stpcpy(stpcpy(head->names + name, ".debug_"), section_names[i]);
		head->sections[2 + i] = (Elf64_Shdr){.sh_name = size ? (Elf64_Word)name : 0,
						     .sh_type = SHT_PROGBITS,
						     .sh_offset = offset,
						     .sh_size = size};
		if (size)
			memcpy((uint8_t *)head + offset, survey->sections[i].at, size);
		survey->sections[i] = cursor_over((uint8_t *)head + offset, size, survey->swapped);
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

static Elf *make_image(struct pool *pool, struct survey *survey)
{
	size_t size = sizeof(struct image_head) + 1;

	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
		size += cursor_left(&survey->sections[i]);
	void *image = pool_array(pool, size, 1);

	write_image(image, survey);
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
	struct survey blank = {.sections[DEBUG_LINE] = cursor_over("", 1, false)};
	bool has_entries = cursor_left(&survey->sections[DEBUG_INFO]) > 0;

	/* A cursor adds to its pointer, even if only 0, and so may not hold NULL. */
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		file.sections[i] = cursor_over("", 0, survey->swapped);
		if (!survey->sections[i].at)
			survey->sections[i] = file.sections[i];
	}
	if (!has_entries && !cursor_left(&survey->sections[DEBUG_STR]))
		return file;
	/* With no dwz file of its own, libdw would open whatever path the file names. */
	Dwarf *no_alt = begin_dwarf(pool, make_image(pool, &blank));

	/* dwz can leave a file of strings alone, which libdw takes only beside a line section. */
	if (!has_entries) {
		survey->sections[DEBUG_LINE] = blank.sections[DEBUG_LINE];
		survey->needs_image = true;
	}
	file.dwarf = begin_dwarf(pool, survey->needs_image ? make_image(pool, survey) : elf);
	if (file.dwarf)
		dwarf_setalt(file.dwarf, no_alt);
	memcpy(file.sections, survey->sections, sizeof(file.sections));
	return file;
}

struct debug_file debug_file_open(struct pool *pool, Elf *elf)
{
	charge_for_unpacking(pool, elf);

	struct survey survey = survey_of(elf);

	return open_surveyed(pool, elf, &survey);
}

struct debug_file debug_file_assemble(struct pool *pool,
				      const struct cursor sections[DEBUG_SECTION_COUNT])
{
	struct survey survey = {.swapped = sections[DEBUG_INFO].swapped, .needs_image = true};

	memcpy(survey.sections, sections, sizeof(survey.sections));
	return open_surveyed(pool, NULL, &survey);
}

Dwarf_CFI *debug_file_open_frames(struct pool *pool, Elf *elf)
{
	charge_for_unpacking(pool, elf);

	Dwarf *dwarf = begin_dwarf(pool, elf);

	return dwarf && debug_frame_is_modest(pool, elf) ? dwarf_getcfi(dwarf) : NULL;
}
