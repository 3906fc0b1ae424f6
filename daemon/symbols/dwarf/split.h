/*
 * Split DWARF: a unit's lines and addresses are in the binary, and its entries in a .dwo or a .dwp.
 * libdw would map those files, which a rebuild can cut short, so we read them and join the halves.
 */
#pragma once

#include "symbols/dwarf/units.h"

/* If the unit is a skeleton and its other half can be found, makes that its content. */
void split_attach(struct units *units, struct unit *unit);
/* unit_add_ranges(), for an entry of that other half. */
void split_add_ranges(const struct unit *unit, Dwarf_Die *die, uint32_t id, struct pool *pool,
		      range_vec *ranges);
/* The .dwo that the unit names; NULL if it is not split. */
const char *split_file_name(struct unit *unit);
