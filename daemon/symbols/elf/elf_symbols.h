/* The entries of ELF symbol tables. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/symbol_table.h"

struct elf_symbol {
	const char *name;
	uint64_t value, size;
	unsigned type, binding, visibility, section;
};

struct elf_symbols {
	const struct elf_file *file;
	const uint8_t *entries;
	size_t count;
	struct elf_strings names;
};

/* Empty if the table is NULL or not at hand. */
struct elf_symbols elf_symbols_in(struct elf_file *file, const struct elf_section *table);
struct elf_symbol elf_symbols_get(const struct elf_symbols *symbols, size_t index);
/* Appends the code, or else the data objects, of the file's table of this type. */
void elf_symbols_list(struct elf_file *file, uint32_t table_type, bool code, struct pool *pool,
		      listed_symbol_vec *list);
/* The value of the symbol with this name, or 0. */
uint64_t elf_symbols_value_of(struct elf_file *file, const char *name);
