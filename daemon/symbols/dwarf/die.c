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
