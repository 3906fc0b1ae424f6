/* Decides which symbols and entries are one source function. For one thread at a time. */
#pragma once

#include "symbols/dwarf/symbol_names.h"
#include "symbols/dwarf/units.h"

struct identities {
	struct pool *pool;
	struct binary *binary;
	struct units *units;
	struct interner keys;
	VEC(const struct function *) functions; /* by the id of the key */
	struct idmap by_origin;
};

struct identities identities_in(struct pool *pool, struct binary *binary, struct units *units);
/* For a body or an inlined call of the unit. NULL if it has no name. */
const struct function *identities_of_entry(struct identities *identities, struct unit *unit,
					   Dwarf_Die die);
const struct function *identities_of_symbol(struct identities *identities, uint32_t index);
/* Fills in the call's function, file and line, unless it has them. */
void identities_describe_call(struct identities *identities, struct unit *unit,
			      struct inlined_call *call);
