/* The kernel's list of its symbols: hex address, type letter, name, and perhaps `[module]`. */
#pragma once

#include "symbols/symbol_list.h"
#include "symbols/symbol_table.h"

#define LIVE_KALLSYMS "/proc/kallsyms"

enum {
	/* The kernel's start is among the first lines, after the per-CPU variables at worst. */
	KALLSYMS_HEAD_SIZE = 64 << 10
};

/* The code of one module, named with its brackets; or with "", of the kernel itself. */
struct symbol_table kallsyms_parse(struct pool *pool, struct text text, const char *module);
/* False for what the kernel gives a user who may not know them: all zeros. */
bool kallsyms_shows_addresses(struct text text);
/* The address of a symbol of the kernel itself; 0 if it is absent or hidden. */
uint64_t kallsyms_address_of(struct text text, const char *name);
/* The lowest address of the module's code, or 0. */
uint64_t kallsyms_start_of(struct text text, const char *module);
/*
 * The lines that are needed to name these addresses, which must be sorted: for each, the symbols
 * that begin last at or below it, and those that begin next, where they end.
 */
struct text kallsyms_excerpt(struct pool *pool, struct text text, const uint64_t *addresses,
			     size_t count);
