#include <dwarf.h>

#include "base/path.h"
#include "symbols/dwarf/encoding.h"
#include "symbols/dwarf/line_table.h"

struct header_reader {
	struct pool *pool;
	const struct debug_file *file;
	struct cursor bytes;
	size_t offset_size;
};

struct field {
	uint64_t number;
	const char *text;
	const uint8_t *md5;
};

static struct field text_in_section(struct header_reader *reader, enum debug_section section)
{
	struct cursor strings = cursor_from(reader->file->sections[section],
					    read_sized(&reader->bytes, reader->offset_size));

	return (struct field){.text = read_string(&strings)};
}

static struct field read_field(struct header_reader *reader, uint64_t form)
{
	struct cursor *bytes = &reader->bytes;

	switch (form) {
	case DW_FORM_string:
		return (struct field){.text = read_string(bytes)};
	case DW_FORM_line_strp:
		return text_in_section(reader, DEBUG_LINE_STR);
	case DW_FORM_strp:
		return text_in_section(reader, DEBUG_STR);
	case DW_FORM_udata:
		return (struct field){.number = read_uleb(bytes)};
	case DW_FORM_data1:
		return (struct field){.number = read_byte(bytes)};
	case DW_FORM_data2:
		return (struct field){.number = cursor_u16(bytes)};
	case DW_FORM_data4:
		return (struct field){.number = cursor_u32(bytes)};
	case DW_FORM_data8:
		return (struct field){.number = cursor_u64(bytes)};
	case DW_FORM_data16:
		return (struct field){.md5 = cursor_take(bytes, 16, 1)};
	default:
		cursor_take(bytes, form == DW_FORM_block ? read_uleb(bytes) : UINT64_MAX, 1);
		return (struct field){0};
	}
}

/* DWARF 5 has one layout for folders and files: the columns, then the entries. */
static void read_described_list(struct header_reader *reader, struct line_header *header,
				bool of_files)
{
	__typeof__(&header->files) list = of_files ? &header->files : &header->folders;
	unsigned column_count = read_byte(&reader->bytes);
	const struct cursor first_column = reader->bytes;

	for (unsigned i = 0; i < 2 * column_count; i++)
		read_uleb(&reader->bytes);
	for (uint64_t left = read_uleb(&reader->bytes);
	     left && column_count && !reader->bytes.overrun; left--) {
		struct cursor columns = first_column;
		struct line_file entry = {0};

		for (unsigned i = 0; i < column_count; i++) {
			uint64_t content = read_uleb(&columns);
			struct field field = read_field(reader, read_uleb(&columns));

			if (content == DW_LNCT_path)
				entry.name = field.text;
			else if (content == DW_LNCT_directory_index)
				entry.folder = field.number;
			else if (content == DW_LNCT_MD5)
				entry.md5 = field.md5;
		}
		vec_push(reader->pool, list, entry);
	}
}

/* Before DWARF 5, both lists count from 1. */
static void read_plain_lists(struct header_reader *reader, struct line_header *header)
{
	struct cursor *bytes = &reader->bytes;

	vec_push(reader->pool, &header->folders, (struct line_file){0});
	for (const char *name; *(name = read_string(bytes));)
		vec_push(reader->pool, &header->folders, (struct line_file){.name = name});
	vec_push(reader->pool, &header->files, (struct line_file){0});
	for (const char *name; *(name = read_string(bytes));) {
		vec_push(reader->pool, &header->files,
			 (struct line_file){.name = name, .folder = read_uleb(bytes)});
		read_uleb(bytes); /* the time */
		read_uleb(bytes); /* the size */
	}
}

struct line_header line_header_read(struct pool *pool, const struct debug_file *file,
				    uint64_t offset)
{
	struct cursor section = cursor_from(file->sections[DEBUG_LINE], offset);
	uint64_t length = cursor_u32(&section);
	struct header_reader reader = {pool, file, .offset_size = length == UINT32_MAX ? 8 : 4};
	struct cursor *bytes = &reader.bytes;
	struct line_header header = {0};

	header.program =
		cursor_split(&section, length == UINT32_MAX ? cursor_u64(&section) : length);
	unsigned version = cursor_u16(&header.program);

	if (version < 2 || version > 5)
		return (struct line_header){0};
	if (version == 5)
		cursor_u16(&header.program); /* the sizes of an address and a segment */
	*bytes = cursor_split(&header.program, read_sized(&header.program, reader.offset_size));
	header.instruction_size = read_byte(bytes);
	cursor_take(bytes, version >= 4 ? 2 : 1, 1); /* operations per instruction, is_stmt */
	header.line_base = (int8_t)read_byte(bytes);
	header.line_range = read_byte(bytes);
	header.opcode_base = read_byte(bytes);
	header.operand_counts = cursor_take(bytes, (uint64_t)header.opcode_base - 1, 1);
	if (version == 5) {
		read_described_list(&reader, &header, false);
		read_described_list(&reader, &header, true);
	} else {
		read_plain_lists(&reader, &header);
	}
	return bytes->overrun || !header.line_range ? (struct line_header){0} : header;
}

static const char *join(struct pool *pool, const char *folder, const char *path)
{
	return folder && *folder && *path != '/' ? pool_printf(pool, "%s/%s", folder, path) : path;
}

const char *line_header_path(struct pool *pool, const struct line_header *header, uint64_t number,
			     const char *compilation_folder)
{
	if (number >= header->files.count || !header->files.items[number].name)
		return NULL;
	const struct line_file *file = &header->files.items[number];
	const char *folder = file->folder < header->folders.count
				     ? header->folders.items[file->folder].name
				     : NULL;
	const char *path = join(pool, folder, file->name);

	/* Folder 0 can be relative, and yet is the compilation folder itself. */
	if (file->folder || !same_text(folder, compilation_folder))
		path = join(pool, compilation_folder, path);
	return path_tidy(pool_strdup(pool, path));
}
