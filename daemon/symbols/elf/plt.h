/* Names for the stubs through which a binary calls other binaries. */
#pragma once

#include "symbols/elf/elf_symbols.h"

#define PLT_HEADER_NAME ".plt"

/*
 * Appends the header and a `name@plt` for each stub, with the names in `names`. The list, which
 * grows in `list_pool`, already has the binary's own symbols: they name the stubs of its IFUNCs.
 */
void plt_list(struct elf_file *file, struct pool *names, struct pool *list_pool,
	      listed_symbol_vec *list);
