/*
 * All that a binary's debug information says of its functions and lines, in a form that is a tenth
 * of the size and needs no walk. It is kept in the store's cache, so that a later daemon can answer
 * for any address of the binary without reading the debug information. For one thread at a time.
 */
#pragma once

#include "symbols/dwarf/functions.h"

struct dwarf_index;

typedef VEC(struct location) location_vec;

/* Whether the debug information is large enough to be worth an index. */
bool dwarf_index_is_worthwhile(const struct binary *binary);
/* Reads all of the debug information, with a handle of its own, and so holds up no query. */
void dwarf_index_write(struct pool *parent, struct binary *binary);
/* NULL if the cache has none for this binary. What it returns goes with `parent`. */
struct dwarf_index *dwarf_index_read(struct pool *parent, struct binary *binary);

const struct function *dwarf_index_function_of_symbol(struct dwarf_index *index, uint32_t symbol);
/* Appends a level for each inlined call, and returns the level of the out-of-line function. */
struct location dwarf_index_locate(struct dwarf_index *index, uint64_t address, struct pool *pool,
				   location_vec *inlined);
struct unit_facts dwarf_index_unit_at(const struct dwarf_index *index, uint64_t address);
struct source_file *dwarf_index_files(const struct dwarf_index *index, size_t *count);
/* The dwz file that was not at hand, or NULL. */
const char *dwarf_index_missing_alt(const struct dwarf_index *index);
