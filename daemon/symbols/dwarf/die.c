#include "symbols/dwarf/die.h"

static bool step_to_declaration(Dwarf_Die *die)
{
	return die_follow(die, DW_AT_abstract_origin, die) ||
	       die_follow(die, DW_AT_specification, die);
}

Dwarf_Die die_type(Dwarf_Die die)
{
	if (!die_seek(&die, DW_AT_type) || !die_follow(&die, DW_AT_type, &die))
		return (Dwarf_Die){0};
	die_follow(&die, DW_AT_signature, &die);
	return die;
}

Dwarf_Die die_origin(Dwarf_Die die)
{
	for (int hop = 0; hop < DIE_MAX_HOPS && die_follow(&die, DW_AT_abstract_origin, &die);
	     hop++)
		;
	return die;
}

Dwarf_Die die_declaration(Dwarf_Die die)
{
	for (int hop = 0; hop < DIE_MAX_HOPS && step_to_declaration(&die); hop++)
		;
	return die;
}

bool die_seek(Dwarf_Die *die, unsigned name)
{
	for (int hop = 0; hop < DIE_MAX_HOPS; hop++) {
		if (dwarf_hasattr(die, name))
			return true;
		if (!step_to_declaration(die))
			break;
	}
	return false;
}

static const char *inherited_text(Dwarf_Die die, unsigned name)
{
	const char *text = die_seek(&die, name) ? die_text(&die, name) : NULL;

	return text && *text ? text : NULL;
}

const char *die_name(Dwarf_Die die)
{
	return inherited_text(die, DW_AT_name);
}

const char *die_linkage_name(Dwarf_Die die)
{
	const char *name = inherited_text(die, DW_AT_linkage_name);

	return name ? name : inherited_text(die, DW_AT_MIPS_linkage_name);
}

bool die_is_class(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
	       tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
}

bool die_walk_next(struct die_walk *walk, bool descend)
{
	Dwarf_Die next;

	if (descend && dwarf_child(&walk->die, &next) == 0) {
		walk->die = next;
		walk->depth++;
		return true;
	}
	int status = walk->depth ? dwarf_siblingof(&walk->die, &next) : -1;

	/*
	 * After a last child, libdw leaves `next` at the zero that ends the list. What follows it
	 * is the parent's sibling, which libdw could only find by reading all the children again.
	 */
	while (status == 1 && next.addr && --walk->depth) {
		next = (Dwarf_Die){.addr = (uint8_t *)next.addr + 1, .cu = walk->die.cu};
		status = dwarf_tag(&next) > 0 ? 0 : 1;
	}
	if (status == 0)
		walk->die = next;
	return status == 0;
}
