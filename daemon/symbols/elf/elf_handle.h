/* libelf handles over private copies. */
#pragma once

#include <libelf.h>

#include "symbols/elf/elf_file.h"

/*
 * A handle that goes with `pool`, or NULL. Its compressed sections are unpacked, once for all
 * handles. Sections that it leaves out appear as SHT_NOBITS: code and data, DWARF on variables and
 * macros, and unless `with_dwarf`, all DWARF but call-frame information.
 */
Elf *elf_handle_open(struct elf_file *file, bool with_dwarf, struct pool *pool);
