#include "symbols/unwind/frame_check.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include "base/idmap.h"
#include "base/job.h"
#include "base/vec.h"
#include "symbols/dwarf/encoding.h"
#include "symbols/dwarf/section_walk.h"

enum {
	MOST_REGISTERS = 1024,
	MOST_REMEMBERED = 64,
	OPCODE_BITS = 0xc0,
	FORMAT_BITS = 0x0f,
	BASE_BITS = 0x70,
	/* An .eh_frame_hdr starts with its version and three encodings. */
	TABLE_HEAD_SIZE = 4,
};

/* What a CIE says of the layout of its FDEs. */
struct style {
	uint16_t address_size;
	bool has_augmentation;
};

struct frames {
	struct pool *pool;
	const unsigned char *ident;
	Elf_Data *data;
	bool is_eh_frame;
	bool is_open_ended;	/* no section says where it ends, only its terminator */
	struct idmap style_ids; /* by the offset of a CIE */
	VEC(struct style) styles;
	VEC(uint64_t) starts;
};

/*
 * A register, a number, a block or an address; or so many bytes. An instruction that is not listed
 * has no operands, or is one at which libdw gives up.
 */
static const char *const operands[DW_CFA_high_user + 1] = {
	[DW_CFA_set_loc] = "a",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_MIPS_advance_loc8] = "8",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rr",
	[DW_CFA_expression] = "rb",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_def_cfa] = "rn",
	[DW_CFA_def_cfa_sf] = "rn",
	[DW_CFA_def_cfa_register] = "r",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_GNU_args_size] = "n",
};

/* Readers differ on where an overlong number ends. */
static uint64_t read_number(struct cursor *code)
{
	enum {
		LONGEST = 10
	};
	const uint8_t *start = code->at;
	uint64_t number = read_uleb(code);

	code->overrun |= code->at - start > LONGEST;
	return number;
}

static bool skip_operand(struct cursor *code, char kind, size_t address_size)
{
	if (kind == 'r')
		return read_number(code) < MOST_REGISTERS;
	if (kind == 'n')
		read_number(code);
	else if (kind == 'b')
		cursor_take(code, read_number(code), 1);
	else
		cursor_take(code, kind == 'a' ? address_size : (size_t)(kind - '0'), 1);
	return true;
}

static bool code_is_modest(struct cursor code, size_t address_size)
{
	int remembered = 0;

	while (cursor_left(&code) && !code.overrun) {
		uint8_t opcode = *code.at++;

		if ((opcode & OPCODE_BITS) == DW_CFA_offset)
			read_number(&code);
		if (opcode & OPCODE_BITS)
			continue;
		remembered += (opcode == DW_CFA_remember_state) -
			      (opcode == DW_CFA_restore_state && remembered);
		if (remembered > MOST_REMEMBERED)
			return false;
		for (const char *kind = operands[opcode]; kind && *kind; kind++)
			if (!skip_operand(&code, *kind, address_size))
				return false;
	}
	return !code.overrun;
}

/* 0 for an encoding whose size is not fixed. */
static uint16_t size_of_pointer(const struct frames *frames, uint8_t encoding)
{
	static const uint8_t sizes[FORMAT_BITS + 1] = {
		[DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8,
		[DW_EH_PE_sdata2] = 2, [DW_EH_PE_sdata4] = 4, [DW_EH_PE_sdata8] = 8};

	if ((encoding & BASE_BITS) >= DW_EH_PE_aligned)
		return 0;
	if ((encoding & FORMAT_BITS) == DW_EH_PE_absptr)
		return frames->ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	return sizes[encoding & FORMAT_BITS];
}

static struct cursor bytes_between(const uint8_t *start, const uint8_t *end)
{
	return cursor_over(start, end > start ? (size_t)(end - start) : 0, false);
}

/* Its address size is 0 if the augmentation is none that compilers write. */
static struct style style_of(const struct frames *frames, const Dwarf_CIE *cie)
{
	struct style style = {size_of_pointer(frames, DW_EH_PE_absptr), *cie->augmentation == 'z'};

	if (!style.has_augmentation)
		return *cie->augmentation ? (struct style){0} : style;
	struct cursor data = bytes_between(cie->augmentation_data, cie->initial_instructions);

	for (const char *letter = cie->augmentation + 1; *letter; letter++) {
		if (strchr("SBG", *letter))
			continue;
		uint8_t encoding = read_byte(&data);
		uint16_t size = size_of_pointer(frames, encoding);

		if (*letter == 'R')
			style.address_size = size;
		else if (*letter == 'P' && size)
			cursor_take(&data, size, 1);
		else if (*letter != 'L')
			return (struct style){0};
	}
	return data.overrun ? (struct style){0} : style;
}

static bool take_cie(struct frames *frames, uint64_t offset, const Dwarf_CIE *cie)
{
	struct style style = style_of(frames, cie);

	idmap_put(&frames->style_ids, offset, (uint32_t)frames->styles.count);
	vec_push(frames->pool, &frames->styles, style);
	return style.address_size && code_is_modest(bytes_between(cie->initial_instructions,
								  cie->initial_instructions_end),
						    style.address_size);
}

static bool fde_is_modest(const struct frames *frames, const Dwarf_FDE *fde)
{
	uint32_t id = idmap_get(&frames->style_ids, fde->CIE_pointer);
	struct cursor code = bytes_between(fde->start, fde->end);

	if (id >= frames->styles.count)
		return false;
	struct style style = frames->styles.items[id];

	cursor_take(&code, 2, style.address_size);
	if (style.has_augmentation)
		cursor_take(&code, read_number(&code), 1);
	return code_is_modest(code, style.address_size);
}

static bool entries_are_modest(struct frames *frames)
{
	VEC(Dwarf_FDE) early = {0}; /* that come before their CIE */

	for (Dwarf_Off offset = 0, next; offset < frames->data->d_size; offset = next) {
		Dwarf_CFI_Entry entry;
		int outcome = dwarf_next_cfi(frames->ident, frames->data, frames->is_eh_frame,
					     offset, &next, &entry);

		job_poll_at(frames->starts.count);
		if (outcome > 0 && frames->is_open_ended)
			break;
		if (outcome > 0) {
			next = offset + sizeof(uint32_t);
			continue;
		}
		if (outcome < 0 || next <= offset)
			return false;
		vec_push(frames->pool, &frames->starts, offset);
		if (dwarf_cfi_cie_p(&entry)) {
			if (!take_cie(frames, offset, &entry.cie))
				return false;
		} else if (entry.fde.CIE_pointer > offset) {
			vec_push(frames->pool, &early, entry.fde);
		} else if (!fde_is_modest(frames, &entry.fde)) {
			return false;
		}
	}
	vec_each (fde, &early)
		if (!fde_is_modest(frames, fde))
			return false;
	return true;
}

static struct frames frames_in(struct pool *pool, Elf *elf, Elf_Data *data, bool is_eh_frame)
{
	return (struct frames){pool, (const unsigned char *)elf_getident(elf, NULL), data,
			       is_eh_frame, .style_ids.pool = pool};
}

static struct cursor cursor_of(Elf *elf, const Elf_Data *data)
{
	bool swapped = elf_getident(elf, NULL)[EI_DATA] != HOST_ORDER;

	return data && data->d_buf ? cursor_over(data->d_buf, data->d_size, swapped)
				   : cursor_over("", 0, false);
}

/* Takes the start of an .eh_frame_hdr, and gives how far from it .eh_frame is. */
static bool take_head(struct cursor *header, uint64_t *distance, bool *has_table)
{
	const uint8_t *head = cursor_take(header, TABLE_HEAD_SIZE, 1);

	*distance = TABLE_HEAD_SIZE + (uint64_t)(int32_t)cursor_u32(header);
	if (header->overrun || head[1] != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		return false;
	*has_table = head[2] != DW_EH_PE_omit && head[3] != DW_EH_PE_omit;
	return !*has_table ||
	       (head[2] == DW_EH_PE_udata4 && head[3] == (DW_EH_PE_datarel | DW_EH_PE_sdata4));
}

/* The table could lead into the middle of an entry, to bytes that have not been looked at as one.
 */
static bool table_leads_to_entries(const struct frames *frames, struct cursor header,
				   uint64_t distance)
{
	uint8_t *is_start = pool_new_array(frames->pool, uint8_t, frames->data->d_size / 8 + 1);

	vec_each (start, &frames->starts)
		is_start[*start / 8] |= (uint8_t)(1U << *start % 8);
	for (uint32_t left = cursor_u32(&header); left && !header.overrun; left--) {
		cursor_u32(&header); /* where its code starts */

		uint64_t offset = (uint64_t)(int32_t)cursor_u32(&header) - distance;

		if (offset >= frames->data->d_size || !(is_start[offset / 8] >> offset % 8 & 1))
			return false;
	}
	return !header.overrun;
}

static bool section_is_modest(struct pool *pool, Elf *elf, Elf_Data *data, uint64_t address)
{
	struct frames frames = frames_in(pool, elf, data, true);
	struct section_walk walk = {.elf = elf};

	if (!data || !data->d_buf || !entries_are_modest(&frames))
		return false;
	if (!section_walk_find(&walk, ".eh_frame_hdr"))
		return true;
	struct cursor table = cursor_of(elf, elf_rawdata(walk.section, NULL));
	uint64_t distance;
	bool has_table;

	return take_head(&table, &distance, &has_table) &&
	       (!has_table ||
		table_leads_to_entries(&frames, table, address - walk.header.sh_addr)) &&
	       !section_walk_find(&walk, ".eh_frame_hdr");
}

/* Without section headers, a segment has the table, and that says where the entries are. */
static bool segment_is_modest(struct pool *pool, Elf *elf, const GElf_Phdr *segment)
{
	size_t size;
	char *file = elf_rawfile(elf, &size);

	if (!file || segment->p_offset >= size)
		return false;
	struct cursor table = cursor_of(
		elf, &(Elf_Data){.d_buf = file + segment->p_offset,
				 .d_size = LESSER(segment->p_filesz, size - segment->p_offset)});
	uint64_t distance;
	bool has_table;

	if (!take_head(&table, &distance, &has_table) || segment->p_offset + distance >= size)
		return false;
	uint64_t start = segment->p_offset + distance;
	Elf_Data data = {.d_buf = file + start, .d_size = size - start};
	struct frames frames = frames_in(pool, elf, &data, true);

	frames.is_open_ended = true;
	return entries_are_modest(&frames) &&
	       (!has_table || table_leads_to_entries(&frames, table, distance));
}

bool eh_frame_is_modest(struct pool *pool, Elf *elf)
{
	SCRATCH_POOL(scratch, pool);
	struct section_walk walk = {.elf = elf};
	GElf_Phdr segment;

	if (section_walk_find(&walk, ".eh_frame"))
		return section_is_modest(scratch, elf, elf_rawdata(walk.section, NULL),
					 walk.header.sh_addr);
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_GNU_EH_FRAME)
			return segment_is_modest(scratch, elf, &segment);
	return false;
}

bool debug_frame_is_modest(struct pool *pool, Elf *elf)
{
	for (struct section_walk walk = {.elf = elf}; section_walk_next(&walk);) {
		/* It goes by several names: compressed, split, or for link-time optimisation. */
		if (!strstr(walk.name, "debug_frame") || starts_with(walk.name, ".rel"))
			continue;
		SCRATCH_POOL(scratch, pool);
		struct frames frames =
			frames_in(scratch, elf, elf_getdata(walk.section, NULL), false);

		if (frames.data && frames.data->d_buf && !entries_are_modest(&frames))
			return false;
	}
	return true;
}
