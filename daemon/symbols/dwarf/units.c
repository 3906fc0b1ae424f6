#include "symbols/dwarf/units.h"

#include <elfutils/libdwelf.h>

#include "base/job.h"
#include "symbols/binary_elf.h"
#include "symbols/dwarf/split.h"

enum {
	/* Roughly what libdw holds for a unit that it has opened. */
	LIBDW_BYTES_PER_UNIT = 2048,
	/* Newer than some versions of dwarf.h. */
	LANG_CXX_17 = 0x2a,
	LANG_CXX_20 = 0x2b,
	LANG_C17 = 0x2c,
};

static enum language language_of(Dwarf_Die *unit)
{
	switch (die_number(unit, DW_AT_language, 0)) {
	case 0:
		return LANGUAGE_UNKNOWN;
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case LANG_C17:
	case DW_LANG_Mips_Assembler:
		return LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case LANG_CXX_17:
	case LANG_CXX_20:
		return LANGUAGE_CXX;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	default:
		return LANGUAGE_OTHER;
	}
}

void unit_describe(struct unit *unit)
{
	unit->name = die_text(&unit->content, DW_AT_name);
	unit->language = language_of(&unit->content);
}

static uint32_t unit_id_of(struct units *units, Dwarf_Die *die)
{
	uint32_t id = idmap_get(&units->by_handle, (uintptr_t)die->cu);

	if (id != NO_ID)
		return id;
	struct unit *unit = pool_new(units->pool, struct unit);

	dwarf_diecu(die, &unit->die, NULL, NULL);
	unit->content = unit->die;
	unit->file = dwarf_cu_getdwarf(die->cu) == units->alt.dwarf ? &units->alt : &units->main;
	unit->folder = die_text(&unit->die, DW_AT_comp_dir);
	unit_describe(unit);
	/* A type unit of a .dwo has a line table that we do not read. */
	if (dwarf_cu_getdwarf(die->cu) != unit->file->dwarf)
		unit->header = pool_new(units->pool, struct line_header);
	id = (uint32_t)units->list.count;
	vec_push(units->pool, &units->list, unit);
	idmap_put(&units->by_handle, (uintptr_t)die->cu, id);
	return id;
}

struct unit *units_of(struct units *units, Dwarf_Die *die)
{
	uint32_t id = unit_id_of(units, die);

	return units->list.items[id];
}

void unit_add_ranges(const struct unit *unit, Dwarf_Die *die, uint32_t id, struct pool *pool,
		     range_vec *ranges)
{
	Dwarf_Addr base, start, end;

	if (die->cu != unit->die.cu) {
		split_add_ranges(unit, die, id, pool, ranges);
		return;
	}
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (debug_file_has_code(unit->file, start, end))
			vec_push(pool, ranges, (struct range){start, end, id});
}

/* From the units themselves: clang writes no .debug_aranges. */
static void index_units(struct units *units)
{
	SCRATCH_POOL(scratch, units->pool);
	range_vec ranges = {0};
	Dwarf_CU *handle = NULL;
	Dwarf_Die die;
	uint8_t type;

	while (dwarf_get_units(units->main.dwarf, handle, &handle, NULL, &type, &die, NULL) == 0) {
		job_poll();
		if (!die.addr || type == DW_UT_type || type == DW_UT_partial)
			continue;
		uint32_t id = unit_id_of(units, &die);

		unit_add_ranges(units->list.items[id], &die, id, scratch, &ranges);
	}
	pool_charge(units->pool, units->list.count * LIBDW_BYTES_PER_UNIT);
	units->by_address = range_map_build(units->pool, &ranges, FIRST_RANGE_WINS);
}

static const char *name_of_alt_file(Dwarf *dwarf)
{
	const char *name;
	const void *build_id;

	return dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &build_id) > 0 ? name : NULL;
}

struct units *units_open(struct pool *pool, struct binary *binary)
{
	struct units *units = pool_new(pool, struct units);

	units->pool = units->by_handle.pool = units->first_copy.pool = pool;
	units->binary_path = binary_path(binary);
	units->paths = interner_in(pool);
	units->main = debug_file_open(pool, binary_open_elf(binary, ELF_ROLE_DEBUG, pool));
	if (!units->main.dwarf)
		return units;
	units->alt = debug_file_open(pool, binary_open_elf(binary, ELF_ROLE_ALT, pool));
	if (units->alt.dwarf)
		dwarf_setalt(units->main.dwarf, units->alt.dwarf);
	else
		units->missing_alt = name_of_alt_file(units->main.dwarf);
	index_units(units);
	return units;
}

struct unit *units_at(struct units *units, uint64_t address)
{
	uint32_t id = range_map_get(&units->by_address, address);

	return id == NO_ID ? NULL : units->list.items[id];
}

const struct line_header *unit_header(struct units *units, struct unit *unit)
{
	if (unit->header)
		return unit->header;
	struct line_header header = line_header_read(
		units->pool, unit->file, die_number(&unit->die, DW_AT_stmt_list, UINT64_MAX));

	vec_trim(units->pool, &header.files);
	unit->files = pool_new_array(units->pool, const struct source_file *, header.files.count);
	unit->header = pool_copy(units->pool, &header, sizeof(header));
	return unit->header;
}

void units_add_file(struct units *units, struct source_file *file)
{
	vec_reserve(units->pool, &units->files, 1);
	vec_reserve(units->pool, &units->users, 1);
	if (interner_add_text(&units->paths, file->path) < units->files.count)
		return;
	vec_push(units->pool, &units->files, file);
	vec_push(units->pool, &units->users, (struct file_users){0});
}

static uint32_t file_with_path(struct units *units, const char *path, const char *folder,
			       const uint8_t *md5)
{
	uint32_t id = interner_find(&units->paths, path, strlen(path));

	if (id != NO_ID)
		return id;
	struct source_file *file = pool_new(units->pool, struct source_file);

	file->path = pool_strdup(units->pool, path);
	file->compilation_folder = folder;
	file->has_md5 = md5 != NULL;
	if (md5)
		memcpy(file->md5, md5, sizeof(file->md5));
	units_add_file(units, file);
	return (uint32_t)units->files.count - 1;
}

const struct source_file *unit_file(struct units *units, struct unit *unit, uint64_t number)
{
	const struct line_header *header = unit_header(units, unit);

	if (number >= header->files.count)
		return NULL;
	if (!unit->files[number]) {
		SCRATCH_POOL(scratch, units->pool);
		const char *path = line_header_path(scratch, header, number, unit->folder);

		if (!path)
			return NULL;
		uint32_t id =
			file_with_path(units, path, unit->folder, header->files.items[number].md5);
		struct file_users *users = &units->users.items[id];

		if (!users->units.count || *vec_last(&users->units) != unit)
			vec_push(units->pool, &users->units, unit);
		unit->files[number] = units->files.items[id];
	}
	return unit->files[number];
}

void unit_name_all_files(struct units *units, struct unit *unit)
{
	for (size_t number = 0; number < unit_header(units, unit)->files.count; number++)
		unit_file(units, unit, number);
}

struct unit_facts unit_facts_of(struct unit *unit)
{
	return (struct unit_facts){unit->name, die_text(&unit->content, DW_AT_producer)};
}

struct source_place units_declared_at(struct units *units, Dwarf_Die die)
{
	struct source_place place = {0};
	Dwarf_Die with_line = die;

	if (die_seek(&with_line, DW_AT_decl_line))
		place.line = (uint32_t)die_number(&with_line, DW_AT_decl_line, 0);
	/* The number counts in the unit of the entry that has it, which LTO makes another one. */
	if (die_seek(&die, DW_AT_decl_file))
		place.file = unit_file(units, units_of(units, &die),
				       die_number(&die, DW_AT_decl_file, UINT64_MAX));
	return place;
}
