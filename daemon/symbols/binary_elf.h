/* A binary's libelf handles, for the modules of symbols/ alone. */
#pragma once

#include <libelf.h>

#include "symbols/binary.h"

enum elf_role {
	ELF_ROLE_CODE,	/* has the segments and .eh_frame */
	ELF_ROLE_DEBUG, /* has .debug_info: a separate debug file, or the binary itself */
	ELF_ROLE_ALT,	/* the dwz file that the debug file names */
	ELF_ROLE_COUNT
};

/* Whether the role has a file. Reads nothing. */
bool binary_has_elf(const struct binary *binary, enum elf_role role);
/*
 * A new handle, or NULL if the role has no file. It goes with `pool`, and is for one thread at a
 * time. Its bytes cannot change or fault, whatever happens to the file.
 */
Elf *binary_open_elf(struct binary *binary, enum elf_role role, struct pool *pool);
