/* Where the code of a JIT map or a jitdump is in its sources. Any thread. */
#pragma once

#include "symbols/dwarf/functions.h"

/* Where a function is defined. The name is NULL for a runtime's own code, such as a stub. */
struct jit_definition {
	const struct source_file *file;
	uint32_t line; /* 0 if only the name can lead to it: in Python, and for a whole script */
	/* As the source has it, such as `Parser.parse`; MODULE_FUNCTION for a whole script. */
	const char *name;
};

#define MODULE_FUNCTION "<module>"

bool binary_is_jit(const struct binary *binary);
struct jit_definition jit_definition_of(struct binary *binary, uint32_t symbol);
/* Every file that the runtime has named, sampled or not. */
const struct source_file *const *jit_source_files(struct binary *binary, size_t *count);
/* Whether it is a dump that says what was inlined. `binary` can be any, or NULL. */
bool jit_names_inlined_functions(struct binary *binary);
/* Whether its code is Python's trampolines. */
bool jit_is_of_python(struct binary *binary);
