#include "symbols/elf/elf_file.h"

#include <endian.h>

#include "base/budget.h"
#include "base/hash.h"

enum {
	MAX_EAGER_COPY = 64 << 20,
	MAX_NOTES_SIZE = 1 << 16,
	MAX_SEGMENTS = 4096
};

#define MAX_FILE_SIZE ((uint64_t)1 << 38)

static struct cursor bytes_at(struct elf_file *file, uint64_t offset, uint64_t size)
{
	const uint8_t *bytes = file_copy_bytes(file->copy, offset, size);
	struct cursor cursor =
		cursor_over(bytes ? bytes : (const uint8_t *)"", bytes ? size : 0, file->swapped);

	cursor.overrun = !bytes;
	return cursor;
}

struct cursor elf_section_bytes(struct elf_file *file, const struct elf_section *section)
{
	if (!section || section->type == SHT_NOBITS)
		return bytes_at(file, UINT64_MAX, 0);
	return bytes_at(file, section->offset, section->size);
}

uint64_t elf_unpacked_size(struct elf_file *file, const struct elf_section *section)
{
	if (!(section->flags & SHF_COMPRESSED))
		return section->size;
	/* The size is the second word of the header. */
	struct cursor header = bytes_at(file, section->offset, 2 * sizeof(uint64_t));

	elf_word(file, &header);
	return elf_word(file, &header);
}

struct elf_strings elf_strings_in(struct elf_file *file, const struct elf_section *section)
{
	struct cursor bytes = elf_section_bytes(file, section);
	const uint8_t *last = memrchr(bytes.at, 0, cursor_left(&bytes));

	return (struct elf_strings){(const char *)bytes.at,
				    last ? (size_t)(last - bytes.at) + 1 : 0};
}

static struct elf_section read_section(const struct elf_file *file, struct cursor *table)
{
	struct elf_section section = {.name = ""};

	cursor_u32(table);
	section.type = cursor_u32(table);
	section.flags = elf_word(file, table);
	section.address = elf_word(file, table);
	section.offset = elf_word(file, table);
	section.size = elf_word(file, table);
	section.link = cursor_u32(table);
	cursor_take(table, file->wide ? 20 : 12, 1);
	return section;
}

static void read_sections(struct elf_file *file, uint64_t count, uint32_t names_index)
{
	size_t entry_size = file->wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	struct cursor table = bytes_at(file, file->section_table, entry_size);
	/* Numbers too large for the file's header are in section 0. */
	struct elf_section first = read_section(file, &table);

	count = count ? count : (uint32_t)first.size;
	names_index = names_index == SHN_XINDEX ? first.link : names_index;
	table = bytes_at(file, file->section_table, count * entry_size);
	if (!file->section_table || table.overrun)
		return;
	const uint8_t *entries = table.at;

	file->sections = pool_new_array(file->entry.pool, struct elf_section, count);
	file->section_count = count;
	for (size_t i = 0; i < count; i++)
		file->sections[i] = read_section(file, &table);

	struct elf_strings names =
		elf_strings_in(file, names_index < count ? &file->sections[names_index] : NULL);

	for (size_t i = 0; i < count; i++)
		file->sections[i].name =
			elf_string(names, load_u32(entries + i * entry_size, file->swapped));
}

static void read_segments(struct elf_file *file, uint64_t offset, size_t count)
{
	size_t entry_size = file->wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
	struct cursor table = bytes_at(file, offset, count * entry_size);

	if (table.overrun || count > MAX_SEGMENTS)
		return;
	file->segments = pool_new_array(file->entry.pool, struct elf_segment, count);
	file->segment_count = count;
	for (struct elf_segment *at = file->segments; at < file->segments + count; at++) {
		at->type = cursor_u32(&table);
		cursor_take(&table, file->wide ? 4 : 0, 1);
		at->offset = elf_word(file, &table);
		at->address = elf_word(file, &table);
		elf_word(file, &table);
		at->size = elf_word(file, &table);
		cursor_take(&table, 8, 1);
		at->alignment = elf_word(file, &table);
	}
}

struct build_id elf_build_id_in_notes(struct cursor notes, uint64_t alignment)
{
	const uint8_t *start = notes.at;
	size_t mask = alignment == 8 ? 7 : 3;

	while (cursor_left(&notes)) {
		uint32_t name_size = cursor_u32(&notes), size = cursor_u32(&notes);
		uint32_t type = cursor_u32(&notes);
		const uint8_t *name = cursor_take(&notes, name_size, 1);

		cursor_take(&notes, (size_t)(start - notes.at) & mask, 1);
		const uint8_t *value = cursor_take(&notes, size, 1);

		if (name && value && type == NT_GNU_BUILD_ID && name_size == 4 &&
		    memcmp(name, "GNU", 4) == 0)
			return build_id_from(value, size);
		cursor_take(&notes, (size_t)(start - notes.at) & mask, 1);
	}
	return (struct build_id){0};
}

static void try_notes(struct elf_file *file, uint64_t offset, uint64_t size, uint64_t alignment)
{
	if (!file->build_id.size)
		file->build_id = elf_build_id_in_notes(
			bytes_at(file, offset, LESSER(size, MAX_NOTES_SIZE)), alignment);
}

static void read_build_id(struct elf_file *file)
{
	static const char *const names[] = {".note.gnu.build-id", ".notes", ".note"};

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const struct elf_section *section = elf_section_named(file, names[i]);

		if (section)
			try_notes(file, section->offset, section->size, 4);
	}
	for (size_t i = 0; i < file->segment_count; i++) {
		const struct elf_segment *segment = &file->segments[i];

		if (segment->type == PT_NOTE)
			try_notes(file, segment->offset, segment->size, segment->alignment);
	}
}

static bool read_headers(struct elf_file *file)
{
	const uint8_t *ident = file_copy_bytes(file->copy, 0, sizeof(Elf64_Ehdr));

	if (!ident || memcmp(ident, ELFMAG, SELFMAG) != 0)
		return false;
	file->wide = ident[EI_CLASS] == ELFCLASS64;
	file->swapped = (ident[EI_DATA] == ELFDATA2MSB) != (BYTE_ORDER == BIG_ENDIAN);

	struct cursor header = bytes_at(file, EI_NIDENT, sizeof(Elf64_Ehdr) - EI_NIDENT);

	file->type = cursor_u16(&header);
	file->machine = cursor_u16(&header);
	cursor_u32(&header);
	elf_word(file, &header);
	uint64_t segment_table = elf_word(file, &header);

	file->section_table = elf_word(file, &header);
	cursor_take(&header, 8, 1);
	read_segments(file, segment_table, cursor_u16(&header));
	cursor_u16(&header);
	uint16_t section_count = cursor_u16(&header);

	read_sections(file, section_count, cursor_u16(&header));
	read_build_id(file);
	return file->section_count || file->segment_count;
}

struct elf_origin {
	const char *path, *stored_at;
	const struct file *file; /* NULL for bytes in memory */
	struct stamp stamp;
	const void *bytes;
	size_t size;
};

static bool build(void *object, void *context)
{
	struct elf_file *file = object;
	const struct elf_origin *origin = context;
	struct pool *pool = file->entry.pool;

	file->path = pool_strdup(pool, origin->path);
	file->stored_at = pool_strdup(pool, origin->stored_at);
	file->stamp = origin->stamp;
	file->copy = origin->file ? file_copy_of_file(pool, origin->file, file->path)
				  : file_copy_of_bytes(pool, origin->bytes, origin->size);
	return read_headers(file);
}

struct elf_file *elf_file_open(struct pool *holder, const struct file *file, const char *path)
{
	struct elf_origin origin = {.path = path, .file = file, .stamp = stamp_of(file)};
	struct registry_key key = {
		.kind = REGISTRY_ELF_FILE,
		.file = file->identity,
		.details = {origin.stamp.generation, (uint64_t)origin.stamp.changed_ns}};

	if (file->identity.size > MAX_FILE_SIZE)
		return NULL;
	return registry_get(holder, &key, sizeof(struct elf_file), build, &origin);
}

struct elf_file *elf_file_open_copy(struct pool *holder, const struct file *file,
				    const char *stored_at, const char *path, int64_t mtime_ns)
{
	/* The stamp has no inode and no owner, so that nothing takes the copy for the original. */
	struct elf_origin origin = {
		path, stored_at, file,
		.stamp = {.identity = {.size = file->identity.size, .mtime_ns = mtime_ns},
			  .owner = NO_ID}};
	struct registry_key key = {.kind = REGISTRY_ELF_FILE,
				   .file = file->identity,
				   .details = {0, (uint64_t)mtime_ns, hash_text(path, 0)}};

	return registry_get(holder, &key, sizeof(struct elf_file), build, &origin);
}

struct elf_file *elf_file_from_bytes(struct pool *holder, const void *bytes, size_t size,
				     const char *path)
{
	struct elf_origin origin = {.path = path, .bytes = bytes, .size = size};
	struct registry_key key = {
		.kind = REGISTRY_ELF_FILE,
		.details = {hash_bytes(bytes, size, 0), hash_text(path, 0), size}};

	return registry_get(holder, &key, sizeof(struct elf_file), build, &origin);
}

void elf_file_keep(struct elf_file *file)
{
	static const uint32_t tables[] = {SHT_SYMTAB, SHT_DYNSYM};
	uint64_t size = file_copy_size(file->copy),
		 cap = LESSER(MAX_EAGER_COPY, budget_limit() / 8);

	if (stamp_belongs_to_system(&file->stamp, file->path) ||
	    (size <= cap && file_copy_bytes(file->copy, 0, size)))
		return;
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		const struct elf_section *table = elf_section_of_type(file, tables[i]);
		const struct elf_section *names = elf_linked_section(file, table);

		if (table && names && table->size + names->size <= cap) {
			elf_section_bytes(file, table);
			elf_section_bytes(file, names);
		}
	}
}

static bool has_contents(const struct elf_file *file, const struct elf_section *section)
{
	uint64_t size = file_copy_size(file->copy);

	return section->type != SHT_NOBITS && section->size && section->offset <= size &&
	       section->size <= size - section->offset;
}

const struct elf_section *elf_section_named(const struct elf_file *file, const char *name)
{
	for (size_t i = 0; file && i < file->section_count; i++)
		if (strcmp(file->sections[i].name, name) == 0 &&
		    has_contents(file, &file->sections[i]))
			return &file->sections[i];
	return NULL;
}

const struct elf_section *elf_section_of_type(const struct elf_file *file, uint32_t type)
{
	for (size_t i = 0; file && i < file->section_count; i++)
		if (file->sections[i].type == type && has_contents(file, &file->sections[i]))
			return &file->sections[i];
	return NULL;
}

const struct elf_section *elf_debug_info(const struct elf_file *file)
{
	const struct elf_section *section = elf_section_named(file, ".debug_info");

	return section ? section : elf_section_named(file, ".zdebug_info");
}

const struct elf_section *elf_linked_section(const struct elf_file *file,
					     const struct elf_section *section)
{
	return section && section->link < file->section_count ? &file->sections[section->link]
							      : NULL;
}

bool elf_has_code(const struct elf_file *file)
{
	for (size_t i = 0; i < file->section_count; i++)
		if (file->sections[i].type == SHT_NOBITS &&
		    strcmp(file->sections[i].name, ".text") == 0)
			return false;
	return true;
}
