/*
 * One version of one ELF file, of either class and byte order, shared through the registry. Any
 * thread: unlike a libelf handle, it changes nothing when it is read.
 */
#pragma once

#include <elf.h>

#include "base/cursor.h"
#include "symbols/elf/file_copy.h"
#include "symbols/lazy.h"
#include "symbols/registry_entry.h"
#include "symbols/stamp.h"

struct elf_section {
	const char *name;
	uint32_t type, link;
	uint64_t flags, address, offset, size;
};

struct elf_segment {
	uint32_t type;
	uint64_t offset, address, size, alignment; /* the size in the file */
};

struct elf_file {
	struct registry_entry entry;
	const char *path;
	const char *stored_at; /* if it was read from the store; `path` is then where it had been */
	struct stamp stamp;    /* zero if the bytes came from memory */
	struct file_copy *copy;
	bool wide, swapped;
	unsigned type, machine;
	uint64_t section_table; /* its offset */
	struct elf_section *sections;
	struct elf_segment *segments;
	size_t section_count, segment_count;
	struct build_id build_id;
	struct lazy unpacked; /* see elf_handle.c */
};

/* Both are held until `holder` goes, and NULL if the bytes are not ELF. */
struct elf_file *elf_file_open(struct pool *holder, const struct file *file, const char *path);
struct elf_file *elf_file_from_bytes(struct pool *holder, const void *bytes, size_t size,
				     const char *path);
/* The same for the store's copy of the file that was at `path`, and was last written at that time.
 */
struct elf_file *elf_file_open_copy(struct pool *holder, const struct file *file,
				    const char *stored_at, const char *path, int64_t mtime_ns);
/* Copies now what a rebuild could take away. */
void elf_file_keep(struct elf_file *file);

/* NULL if there is none with contents. `file` can be NULL. */
const struct elf_section *elf_section_named(const struct elf_file *file, const char *name);
const struct elf_section *elf_section_of_type(const struct elf_file *file, uint32_t type);
const struct elf_section *elf_debug_info(const struct elf_file *file);
const struct elf_section *elf_linked_section(const struct elf_file *file,
					     const struct elf_section *section);
/* Empty, with `overrun` set, if the section is NULL or not at hand. */
struct cursor elf_section_bytes(struct elf_file *file, const struct elf_section *section);
/* The size of the section's contents, as its header gives it if they are compressed. */
uint64_t elf_unpacked_size(struct elf_file *file, const struct elf_section *section);
/* False for a separate debug file, whose segments say nothing of file offsets. */
bool elf_has_code(const struct elf_file *file);

/* A string table, cut after its last terminator. */
struct elf_strings {
	const char *text;
	size_t size;
};

struct elf_strings elf_strings_in(struct elf_file *file, const struct elf_section *section);

static inline const char *elf_string(struct elf_strings strings, uint64_t offset)
{
	return offset < strings.size ? strings.text + offset : "";
}

/* An address, offset or size, as wide as the file's class. */
static inline uint64_t elf_word(const struct elf_file *file, struct cursor *cursor)
{
	return file->wide ? cursor_u64(cursor) : cursor_u32(cursor);
}

struct elf_relocation {
	uint64_t slot, symbol, addend;
};

static inline struct elf_relocation elf_take_relocation(const struct elf_file *file,
							const struct elf_section *section,
							struct cursor *entries)
{
	struct elf_relocation relocation = {.slot = elf_word(file, entries)};

	relocation.symbol = elf_word(file, entries) >> (file->wide ? 32 : 8);
	relocation.addend = section->type == SHT_RELA ? elf_word(file, entries) : 0;
	return relocation;
}

/* The GNU build-id among ELF notes; of size 0 if there is none. */
struct build_id elf_build_id_in_notes(struct cursor notes, uint64_t alignment);
