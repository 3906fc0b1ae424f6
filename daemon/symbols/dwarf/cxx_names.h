/*
 * gcc gives a C++ function with internal linkage no linkage name in DWARF. This composes its texts
 * from scopes and types, spelled as the demangler would have.
 */
#pragma once

#include "symbols/dwarf/units.h"

struct composed_name {
	const char *name, *signature;
	bool is_vague; /* another function could come out the same */
};

struct composed_name cxx_compose(struct pool *pool, struct units *units, Dwarf_Die function);
/* Whether it goes by its bare name, as `main` and extern "C" functions do. */
bool cxx_has_plain_name(struct units *units, Dwarf_Die function);
