/*
 * libdw sizes a frame by the highest register that its instructions name, and copies it at each
 * remember_state, all outside our budget: a few bytes can ask for 64 GiB. So we look first.
 */
#pragma once

#include <libelf.h>

#include "base/pool.h"

/* Whether libdw may run the file's .eh_frame, or its .debug_frame. */
bool eh_frame_is_modest(struct pool *pool, Elf *elf);
/* Only after dwarf_begin_elf(), which unpacks the section. */
bool debug_frame_is_modest(struct pool *pool, Elf *elf);
