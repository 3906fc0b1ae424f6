/*
 * Visits what is below an entry, parents first, reading each once. It steps over attributes itself,
 * since libdw takes a lock and looks the abbreviation up for each question about an entry.
 */
#pragma once

#include "base/cursor.h"
#include "base/vec.h"
#include "symbols/dwarf/die.h"

/* What an abbreviation says of its entries. */
struct die_layout {
	Dwarf_Abbrev *abbreviation;
	int tag;
	bool has_children;
	bool has_code; /* it has an address or ranges */
	uint32_t step_count;
	/* Each is a run of attributes of known size, and then one whose size must be read. */
	struct layout_step {
		uint32_t fixed_size;
		uint32_t form; /* 0 if nothing follows the run */
	} steps[];
};

/* What the walks over one unit share. */
struct die_reader {
	struct pool *pool;
	Dwarf_CU *handle;
	struct cursor unit; /* from the start of its header */
	uint8_t address_size, offset_size, reference_size;
	VEC(const struct die_layout *) layouts; /* by abbreviation code; NULL until one is met */
};

/* For the unit that the entry stands in. */
struct die_reader *die_reader_create(struct pool *pool, Dwarf_Die die, bool swapped);

struct die_walk {
	Dwarf_Die die;
	const struct die_layout *layout;
	size_t depth; /* 1 for a child of the top */

	struct die_reader *reader;
	const uint8_t *after;	/* the end of the entry's attributes */
	const uint8_t *sibling; /* NULL if the entry does not say where that is */
};

struct die_walk die_walk_below(struct die_reader *reader, Dwarf_Die top);
/* The first step must descend. False at the end, or at damage. */
bool die_walk_next(struct die_walk *walk, bool descend);
