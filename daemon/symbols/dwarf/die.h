/* Short ways to read debugging information entries. Damage reads as absence. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/common.h"

/* Damaged references can form a cycle. */
enum {
	DIE_MAX_HOPS = 16
};

#define die_each_child(child, parent)                                                          \
	for (Dwarf_Die child, *more_ = dwarf_child(parent, &(child)) ? NULL : &(child); more_; \
	     more_ = dwarf_siblingof(&(child), &(child)) ? NULL : &(child))

static inline uint64_t die_key(const Dwarf_Die *die)
{
	return (uintptr_t)die->addr;
}

static inline const char *die_text(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static inline uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t fallback)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? fallback : number;
}

static inline bool die_flag(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	bool flag;

	return dwarf_formflag(dwarf_attr(die, name, &attribute), &flag) == 0 && flag;
}

/* `out` may be `die`, and is untouched on failure. */
static inline bool die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *out)
{
	Dwarf_Attribute attribute;
	Dwarf_Die target;

	if (!dwarf_formref_die(dwarf_attr(die, name, &attribute), &target))
		return false;
	*out = target;
	return true;
}

/* An entry's DW_AT_type; for void, one whose `addr` is NULL. */
Dwarf_Die die_type(Dwarf_Die die);
/* The entry that all copies of a function, inlined or not, refer to. */
Dwarf_Die die_origin(Dwarf_Die die);
/* The entry that stands in the function's or type's own scope. */
Dwarf_Die die_declaration(Dwarf_Die die);
/* Moves `die` toward its declaration until it has the attribute; false if none has. */
bool die_seek(Dwarf_Die *die, unsigned name);
/* These two look in the origin and the declaration too. NULL if there is none. */
const char *die_name(Dwarf_Die die);
const char *die_linkage_name(Dwarf_Die die);

static inline bool tag_is_class(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
	       tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
}

static inline bool die_is_class(Dwarf_Die *die)
{
	return tag_is_class(dwarf_tag(die));
}
