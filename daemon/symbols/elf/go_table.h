/* The table of functions that Go's runtime needs, and that therefore survives stripping. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/symbol_table.h"

/* NULL unless Go built the file. */
const struct elf_section *go_table_section(const struct elf_file *file);
/* Appends the table's functions. Names point into `table`. `text` is the address of .text. */
void go_table_list(struct cursor table, uint64_t text, struct pool *pool, listed_symbol_vec *list);
