#include "symbols/dwarf/die_walk.h"

#include "symbols/dwarf/encoding.h"
#include "symbols/dwarf/section_walk.h"

enum {
	/* Compilers number abbreviations from 1, and use a few thousand at most. */
	MAX_ABBREVIATION_CODE = 1 << 20,
	MAX_ATTRIBUTES = 256,
	VARIABLE_SIZE = -1,
	/* Stands in a step for a DW_AT_sibling in the form that compilers give it. */
	FORM_OF_SIBLING = 0x10000
};

/* From the unit's header to the end of its section. Empty if no section has it. */
static struct cursor rest_of_section(Dwarf_CU *unit, const uint8_t *header, bool swapped)
{
	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(unit));

	for (struct section_walk walk = {.elf = elf}; section_walk_next(&walk);) {
		bool has_units =
			strstr(walk.name, "debug_info") || strstr(walk.name, "debug_types");
		const Elf_Data *data = has_units ? elf_getdata(walk.section, NULL) : NULL;
		size_t offset = data ? (uintptr_t)header - (uintptr_t)data->d_buf : 0;

		if (data && data->d_buf && offset < data->d_size)
			return cursor_over(header, data->d_size - offset, swapped);
	}
	return cursor_over("", 0, swapped);
}

/* A unit that claims more bytes than its section has is read as far as those go. */
static struct cursor bytes_of_unit(struct cursor rest)
{
	struct cursor body = rest;
	uint64_t length = cursor_u32(&body);

	if (length == UINT32_MAX)
		length = cursor_u64(&body);
	rest.end = body.at + LESSER(length, cursor_left(&body));
	return rest;
}

struct die_reader *die_reader_create(struct pool *pool, Dwarf_Die die, bool swapped)
{
	struct die_reader *reader = pool_new(pool, struct die_reader);
	Dwarf_Half version = 0;

	*reader = (struct die_reader){pool, die.cu, .unit = cursor_over("", 0, swapped)};
	if (!die.addr || dwarf_cu_info(die.cu, &version, NULL, NULL, NULL, NULL,
				       &reader->address_size, &reader->offset_size) != 0)
		return reader;
	const uint8_t *header = (const uint8_t *)die.addr - dwarf_cuoffset(&die);

	reader->reference_size = version == 2 ? reader->address_size : reader->offset_size;
	reader->unit = bytes_of_unit(rest_of_section(die.cu, header, swapped));
	return reader;
}

static int size_of_form(const struct die_reader *reader, uint64_t form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_flag:
	case DW_FORM_data1:
	case DW_FORM_ref1:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
	case DW_FORM_ref_sup8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return reader->address_size;
	case DW_FORM_ref_addr:
		return reader->reference_size;
	case DW_FORM_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_line_strp:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return reader->offset_size;
	default:
		return VARIABLE_SIZE;
	}
}

/* NULL if the entry has no valid abbreviation. */
static const struct die_layout *read_layout(struct die_reader *reader, Dwarf_Die die)
{
	struct die_layout head = {.tag = dwarf_tag(&die)};
	struct layout_step steps[MAX_ATTRIBUTES + 1] = {0};
	unsigned name, form;

	if (head.tag <= 0)
		return NULL;
	head.abbreviation = die.abbrev;
	head.has_children = dwarf_haschildren(&die) > 0;
	for (size_t i = 0; dwarf_getabbrevattr(die.abbrev, i, &name, &form, NULL) == 0; i++) {
		int size = size_of_form(reader, form);

		if (i == MAX_ATTRIBUTES || !form || form >= FORM_OF_SIBLING)
			return NULL;
		head.has_code |= name == DW_AT_low_pc || name == DW_AT_ranges;
		if (name == DW_AT_sibling && form == DW_FORM_ref4)
			steps[head.step_count++].form = FORM_OF_SIBLING;
		else if (size == VARIABLE_SIZE)
			steps[head.step_count++].form = form;
		else
			steps[head.step_count].fixed_size += (uint32_t)size;
	}
	head.step_count += steps[head.step_count].fixed_size > 0;

	size_t steps_size = head.step_count * sizeof(steps[0]);
	struct die_layout *layout = pool_array(reader->pool, 1, sizeof(head) + steps_size);

	*layout = head;
	memcpy(layout->steps, steps, steps_size);
	return layout;
}

static const struct die_layout *learn_layout(struct die_reader *reader, uint64_t code,
					     Dwarf_Die die)
{
	const struct die_layout *layout =
		code <= MAX_ABBREVIATION_CODE ? read_layout(reader, die) : NULL;

	if (!layout)
		return NULL;
	while (reader->layouts.count <= code)
		vec_push(reader->pool, &reader->layouts, NULL);
	reader->layouts.items[code] = layout;
	return layout;
}

/* Returns the end of the value, or NULL if it has none within the unit. */
static const uint8_t *skip_value(const struct die_reader *reader, const uint8_t *at, uint64_t form)
{
	struct cursor bytes = {at, reader->unit.end, reader->unit.swapped, false};

	if (form == DW_FORM_indirect)
		form = read_uleb(&bytes);
	switch (form) {
	case DW_FORM_string:
		read_string(&bytes);
		break;
	case DW_FORM_block:
	case DW_FORM_exprloc:
		cursor_take(&bytes, read_uleb(&bytes), 1);
		break;
	case DW_FORM_block1:
		cursor_take(&bytes, read_byte(&bytes), 1);
		break;
	case DW_FORM_block2:
		cursor_take(&bytes, cursor_u16(&bytes), 1);
		break;
	case DW_FORM_block4:
		cursor_take(&bytes, cursor_u32(&bytes), 1);
		break;
	case DW_FORM_sdata:
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		read_uleb(&bytes);
		break;
	default:
		/* An unknown form has a negative size, and so overruns. */
		cursor_take(&bytes, (uint64_t)size_of_form(reader, form), 1);
	}
	return bytes.overrun ? NULL : bytes.at;
}

static inline const uint8_t *take_sibling(struct die_walk *walk, const uint8_t *at)
{
	const struct cursor *unit = &walk->reader->unit;

	if (unit->end - at < 4)
		return NULL;
	uint32_t offset = load_u32(at, unit->swapped);

	walk->sibling = offset <= cursor_left(unit) ? unit->at + offset : NULL;
	return at + 4;
}

/* Makes the entry at `at` the walk's present one. False if it is damaged. */
static inline bool read_entry(struct die_walk *walk, const uint8_t *at)
{
	struct die_reader *reader = walk->reader;
	struct cursor bytes = {.at = at, .end = reader->unit.end};
	uint64_t code = *at < 0x80 ? *bytes.at++ : read_uleb(&bytes);
	const struct die_layout *layout =
		code < reader->layouts.count ? reader->layouts.items[code] : NULL;

	walk->die.addr = (void *)at;
	if (!layout)
		layout = learn_layout(reader, code,
				      (Dwarf_Die){.addr = walk->die.addr, .cu = walk->die.cu});
	if (!layout)
		return false;
	walk->layout = layout;
	walk->die.abbrev = layout->abbreviation;
	walk->sibling = NULL;
	at = bytes.at;
	for (uint32_t i = 0; at && i < layout->step_count; i++) {
		struct layout_step step = layout->steps[i];

		if (step.fixed_size > (size_t)(bytes.end - at))
			return false;
		at += step.fixed_size;
		if (step.form == FORM_OF_SIBLING)
			at = take_sibling(walk, at);
		else if (step.form)
			at = skip_value(reader, at, step.form);
	}
	walk->after = at;
	return at != NULL;
}

struct die_walk die_walk_below(struct die_reader *reader, Dwarf_Die top)
{
	struct die_walk walk = {.die = top, .reader = reader};

	if ((uintptr_t)top.addr - (uintptr_t)reader->unit.at >= cursor_left(&reader->unit) ||
	    !read_entry(&walk, top.addr))
		walk.layout = NULL;
	return walk;
}

bool die_walk_next(struct die_walk *walk, bool descend)
{
	size_t skipped_levels = 0;

	for (bool is_whole = walk->layout; is_whole; descend = false) {
		const uint8_t *at = walk->after, *end = walk->reader->unit.end;

		if (walk->layout->has_children && descend)
			walk->depth++;
		else if (walk->layout->has_children && walk->sibling && walk->sibling > at)
			at = walk->sibling;
		else
			skipped_levels += walk->layout->has_children;
		/* A zero ends a list of children. */
		for (; walk->depth && at < end && !*at; at++) {
			if (skipped_levels)
				skipped_levels--;
			else
				walk->depth--;
		}
		is_whole = walk->depth && at < end && read_entry(walk, at);
		if (is_whole && !skipped_levels)
			return true;
	}
	walk->layout = NULL;
	return false;
}
