/* What a binary is made from. For the code that finds binaries. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/find/claim.h"
#include "symbols/symbol_list.h"
#include "symbols/symbol_table.h"

struct described_code;

/* A binary is made of ELF files, a list of symbols or a description. What it lacks is NULL. */
struct binary_source {
	enum code_kind kind;
	struct elf_file *code;
	struct elf_file *symbols; /* has .symtab */
	struct elf_file *debug, *alt;
	struct symbol_list *list;
	const struct described_code *described;
	/* The kernel module whose symbols are taken from a kallsyms list. */
	const char *module;
	struct build_id build_id;
};

/*
 * Returns the binary that these files make, shared with all other users of the same files. It is
 * held, and safe from a rebuild, until `holder` is destroyed.
 */
struct binary *binary_from(struct pool *holder, const struct binary_source *source);
const struct binary_source *binary_source(const struct binary *binary);
/* The path of a file that was overwritten before all of it was copied, or NULL. */
const char *binary_lost_path(struct binary *binary);
/* Whether the symbol table was copied before that loss. */
bool binary_kept_names(struct binary *binary);

/* How far the binary is on the way into the store's cache. See cached_tables.h. */
enum binary_cache_state {
	BINARY_CACHE_NOT_NEEDED,
	BINARY_CACHE_DUE,
	BINARY_CACHE_TRIED
};

enum binary_cache_state binary_cache_state(const struct binary *binary);
/* Goes from that state to the next. False if the binary is in another. */
bool binary_advance_cache_state(struct binary *binary, enum binary_cache_state from);
