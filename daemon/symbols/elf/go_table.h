/* The table of functions that Go's runtime needs, and that therefore survives stripping. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/symbol_table.h"

/* NULL unless Go built the file. */
const struct elf_section *go_table_section(const struct elf_file *file);
/*
 * Where Go's code begins in a file whose table does not say. An external linker puts C code before
 * it. 0 if nothing in the file confirms an address.
 */
uint64_t go_table_find_code(struct elf_file *file);
/* Appends the table's functions. Names point into `table`. `code` is as found above. */
void go_table_list(struct cursor table, uint64_t code, struct pool *pool, listed_symbol_vec *list);
