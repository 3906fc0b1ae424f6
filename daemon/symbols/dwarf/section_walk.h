/* The named sections of a libelf handle, in the order of the file. */
#pragma once

#include <gelf.h>

#include "base/common.h"

enum {
	HOST_ORDER = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB
};

/* Start one as {.elf = elf}. A NULL handle has no sections. */
struct section_walk {
	Elf *elf;
	Elf_Scn *section;
	GElf_Shdr header;
	const char *name;
};

static inline bool section_walk_next(struct section_walk *walk)
{
	size_t names;

	if (!walk->elf || elf_getshdrstrndx(walk->elf, &names))
		return false;
	while ((walk->section = elf_nextscn(walk->elf, walk->section)))
		if (gelf_getshdr(walk->section, &walk->header) &&
		    (walk->name = elf_strptr(walk->elf, names, walk->header.sh_name)))
			return true;
	return false;
}

/* Steps to the next section of that name. */
static inline bool section_walk_find(struct section_walk *walk, const char *name)
{
	while (section_walk_next(walk))
		if (same_text(walk->name, name))
			return true;
	return false;
}
