/* What a binary is made from. For the code that finds binaries. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/find/claim.h"
#include "symbols/symbol_list.h"

/* Either ELF files or a listing. What was not found is NULL. */
struct binary_source {
	enum code_kind kind;
	struct elf_file *code;
	struct elf_file *symbols; /* has .symtab */
	struct elf_file *debug, *alt;
	struct symbol_list *listing;
	const char *module; /* its part of a kallsyms listing */
	struct build_id build_id;
};

/* The one binary for these files or their equals, safe from a rebuild, until `holder` goes. */
struct binary *binary_from(struct pool *holder, const struct binary_source *source);
const struct binary_source *binary_source(const struct binary *binary);
/* The path of a file that was overwritten before all of it was copied, or NULL. */
const char *binary_lost_path(struct binary *binary);
/* Whether it can name its code even so. */
bool binary_kept_names(struct binary *binary);
