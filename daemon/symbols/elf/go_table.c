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
static struct go_layout read_layout(struct cursor table, uint64_t text)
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
	struct go_layout layout = {count, 0, has_offsets ? 4 : word, table, table, header};

	if (magic == SINCE_GO_1_2)
		return layout;
	read_field(&header, word); /* the number of files */
	if (has_offsets) {
		/* It is 0 where the loader is to fill it in, and in the newest versions. */
		layout.base = read_field(&header, word);
		layout.base = layout.base ? layout.base : text;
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

void go_table_list(struct cursor table, uint64_t text, struct pool *pool, listed_symbol_vec *list)
{
	struct go_layout layout = read_layout(table, text);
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
