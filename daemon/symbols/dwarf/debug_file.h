/* The debug sections of one ELF file, and libdw's handle on them. */
#pragma once

#include <elfutils/libdw.h>

#include "base/cursor.h"
#include "base/pool.h"

/* The sections that functions and lines are read from. */
enum debug_section {
	DEBUG_INFO,
	DEBUG_LINE,
	DEBUG_ABBREV,
	DEBUG_STR,
	DEBUG_TYPES,
	DEBUG_STR_OFFSETS,
	DEBUG_LINE_STR,
	DEBUG_ADDR,
	DEBUG_RANGES,
	DEBUG_RNGLISTS,
	DEBUG_CU_INDEX,
	DEBUG_SECTION_COUNT
};

struct debug_file {
	Dwarf *dwarf;				     /* NULL if there is nothing usable */
	struct cursor sections[DEBUG_SECTION_COUNT]; /* empty where absent */
	uint64_t code_start, code_end;		     /* around all executable sections */
};

/* `elf` can be NULL. libdw will open no other file on behalf of the result. */
struct debug_file debug_file_open(struct pool *pool, Elf *elf);
/* The same, over a copy of the given sections. */
struct debug_file debug_file_assemble(struct pool *pool,
				      const struct cursor sections[DEBUG_SECTION_COUNT]);
/* The file's .debug_frame, which goes with the pool; NULL if it has none. */
Dwarf_CFI *debug_file_open_frames(struct pool *pool, Elf *elf);

/* A linker leaves the code that it drops in the debug information, at address 0 or a tombstone. */
static inline bool debug_file_has_code(const struct debug_file *file, uint64_t start, uint64_t end)
{
	return start >= file->code_start && start < file->code_end && start < end;
}
