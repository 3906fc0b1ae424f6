#include "symbols/elf/go_table.h"

#include "base/job.h"

/* The table's first word says since which version of Go its layout is in use. */
#define SINCE_GO_1_2 0xfffffffbU
#define SINCE_GO_1_16 0xfffffffaU
#define SINCE_GO_1_18 0xfffffff0U
#define SINCE_GO_1_20 0xfffffff1U

struct go_layout {
	uint64_t count;
	uint64_t base; /* what the functions' addresses count from */
	bool lacks_base;
	size_t field_size;
	struct cursor names, records;
	/* The address of each function and the offset of its record, and then the last one's end.
	 */
	struct cursor directory;
};

const struct elf_section *go_table_section(const struct elf_file *file)
{
	const struct elf_section *section = elf_section_named(file, ".gopclntab");

	return section ? section : elf_section_named(file, ".data.rel.ro.gopclntab");
}

static uint64_t read_field(struct cursor *cursor, size_t size)
{
	return size == 8 ? cursor_u64(cursor) : cursor_u32(cursor);
}

static struct cursor from_offset(struct cursor cursor, uint64_t offset)
{
	cursor_take(&cursor, offset, 1);
	return cursor;
}

/* A table that is not understood has no functions. */
static struct go_layout read_layout(struct cursor table)
{
	struct cursor header = table;
	uint32_t magic = cursor_u32(&header);
	const uint8_t *sizes = cursor_take(&header, 4, 1);
	bool has_offsets = magic == SINCE_GO_1_18 || magic == SINCE_GO_1_20;

	if (!sizes || (sizes[3] != 4 && sizes[3] != 8) ||
	    (!has_offsets && magic != SINCE_GO_1_16 && magic != SINCE_GO_1_2))
		return (struct go_layout){0};
	size_t word = sizes[3];
	uint64_t count = read_field(&header, word);
	struct go_layout layout = {count, 0, false, has_offsets ? 4 : word, table, table, header};

	if (magic == SINCE_GO_1_2)
		return layout;
	read_field(&header, word); /* the number of files */
	if (has_offsets) {
		/* It is 0 where the loader is to fill it in, and in the newest versions. */
		layout.base = read_field(&header, word);
		layout.lacks_base = !layout.base;
	}
	layout.names = from_offset(table, read_field(&header, word));
	cursor_take(&header, 3, word); /* where the units, files and lines are */
	layout.records = layout.directory = from_offset(table, read_field(&header, word));
	return layout;
}

static const char *name_in_record(const struct go_layout *layout, uint64_t offset)
{
	struct cursor record = from_offset(layout->records, offset);

	read_field(&record, layout->field_size); /* the address */

	struct cursor name = from_offset(layout->names, cursor_u32(&record));

	return !record.overrun && cursor_left(&name) && *name.at &&
			       memchr(name.at, '\0', cursor_left(&name))
		       ? (const char *)name.at
		       : NULL;
}

/* The search for the first and the last address of Go's code, which its runtime keeps side by side.
 */
struct bounds_search {
	const struct elf_section *text;
	uint64_t size, previous;
	uint64_t found; /* the first address, or 0 */
	bool is_ambiguous;
};

static void take_word(struct bounds_search *search, uint64_t word)
{
	uint64_t first = search->previous;

	search->previous = word;
	if (word - first != search->size ||
	    first - search->text->address > search->text->size - search->size)
		return;
	search->is_ambiguous |= search->found && search->found != first;
	search->found = first;
}

/* In position-independent code, an address may be only in the relocation that fills its place. */
static void search_section(struct bounds_search *search, struct elf_file *file,
			   const struct elf_section *section)
{
	bool is_data = section->type == SHT_PROGBITS && section->flags & SHF_WRITE;

	if (!is_data && section->type != SHT_RELA)
		return;
	struct cursor bytes = elf_section_bytes(file, section);

	for (size_t step = 0; cursor_left(&bytes); step++) {
		job_poll_at(step);
		take_word(search, is_data ? elf_word(file, &bytes)
					  : elf_take_relocation(file, section, &bytes).addend);
	}
}

uint64_t go_table_find_code(struct elf_file *file)
{
	struct go_layout layout = read_layout(elf_section_bytes(file, go_table_section(file)));
	struct bounds_search search = {.text = elf_section_named(file, ".text")};

	if (!layout.lacks_base || !layout.count || !search.text)
		return 0;
	struct cursor last = layout.directory;
	uint64_t start = cursor_u32(&layout.directory);

	cursor_take(&last, layout.count, 2 * sizeof(uint32_t));
	search.size = cursor_u32(&last) - start;
	if (last.overrun || search.size > search.text->size)
		return 0;
	for (size_t i = 0; i < file->section_count; i++)
		search_section(&search, file, &file->sections[i]);
	return search.found && !search.is_ambiguous ? search.found - start : 0;
}

void go_table_list(struct cursor table, uint64_t code, struct pool *pool, listed_symbol_vec *list)
{
	struct go_layout layout = read_layout(table);

	/* With a guess, every function would get the name of another. */
	if (layout.lacks_base && !code)
		return;
	layout.base = layout.lacks_base ? code : layout.base;

	uint64_t start = layout.count ? read_field(&layout.directory, layout.field_size) : 0;

	for (uint64_t i = 0; i < layout.count; i++) {
		const char *name =
			name_in_record(&layout, read_field(&layout.directory, layout.field_size));
		uint64_t end = read_field(&layout.directory, layout.field_size);

		job_poll_at(i);
		if (layout.directory.overrun)
			return;
		if (name && end > start)
			vec_push(pool, list,
				 (struct listed_symbol){.symbol = {.start = layout.base + start,
								   .size = end - start,
								   .linkage_name = name},
							.scope = SCOPE_GLOBAL});
		start = end;
	}
}
