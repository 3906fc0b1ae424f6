/* The walks over a unit: one for its scopes, and one for each function that is asked about. */
#include "base/job.h"
#include "symbols/dwarf/split.h"
#include "symbols/dwarf/units.h"

enum {
	/* Roughly what libdw holds for the abbreviations of a unit that it has read. */
	LIBDW_BYTES_PER_OUTLINE = 8192
};

/* A walk that knows, for each entry, the nearest one around it that was given an id. */
struct nested_walk {
	struct die_walk walk;
	struct pool *pool;
	id_vec around; /* by depth */
	size_t steps;
	range_vec ranges;
};

static uint32_t enclosing_id(const struct nested_walk *nested)
{
	return nested->walk.depth ? nested->around.items[nested->walk.depth - 1] : NO_ID;
}

/* `id` is that of the present entry, or NO_ID. */
static bool step(struct nested_walk *nested, uint32_t id, bool descend)
{
	job_poll_at(++nested->steps);
	if (descend) {
		uint32_t nearest = id == NO_ID ? enclosing_id(nested) : id;

		nested->around.count = nested->walk.depth;
		vec_push(nested->pool, &nested->around, nearest);
	}
	return die_walk_next(&nested->walk, descend);
}

static bool is_block(int tag)
{
	return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static bool proves_types(int tag)
{
	return tag == DW_TAG_base_type || tag == DW_TAG_pointer_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
	       tag == DW_TAG_imported_unit;
}

static void add_body(struct units *units, struct unit *unit, struct outline *outline,
		     struct nested_walk *nested)
{
	size_t first = nested->ranges.count;

	unit_add_ranges(unit, &nested->walk.die, (uint32_t)outline->bodies.count, nested->pool,
			&nested->ranges);
	if (nested->ranges.count > first)
		vec_push(units->pool, &outline->bodies,
			 (struct out_of_line_copy){.die = nested->walk.die,
						   .entry = nested->ranges.items[first].start});
}

static void walk_scopes(struct units *units, struct unit *unit, struct outline *outline)
{
	SCRATCH_POOL(scratch, units->pool);
	struct nested_walk nested = {.walk.die = unit->content, .pool = scratch};
	/* Most of a unit is inside its functions, where C and Rust declare nothing that we name. */
	bool has_local_scopes = unit->language != LANGUAGE_C && unit->language != LANGUAGE_RUST;
	bool descend = true;

	for (uint32_t id = NO_ID; step(&nested, id, descend);) {
		Dwarf_Die *die = &nested.walk.die;
		int tag = dwarf_tag(die);
		bool is_function = tag == DW_TAG_subprogram;
		bool is_scope = is_function || tag == DW_TAG_namespace || tag == DW_TAG_module ||
				(unit->language != LANGUAGE_C && die_is_class(die));

		outline->has_types |= proves_types(tag);
		descend = is_function ? has_local_scopes : is_scope || is_block(tag);
		id = is_scope || tag == DW_TAG_typedef ? (uint32_t)outline->scopes.count : NO_ID;
		if (id == NO_ID)
			continue;
		vec_push(units->pool, &outline->scopes, die_key(die));
		vec_push(units->pool, &outline->parents, enclosing_id(&nested));
		/* Most are declarations of methods, which this tells without reading the entry. */
		if (is_function &&
		    (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges)))
			add_body(units, unit, outline, &nested);
	}
	outline->body_ranges = range_map_build(units->pool, &nested.ranges, LAST_RANGE_WINS);
}

static void note_copies(struct units *units, const struct outline *outline)
{
	vec_each (body, &outline->bodies) {
		Dwarf_Die origin = die_origin(body->die);

		vec_push(units->pool, &units->copies,
			 (struct copy){body->entry,
				       idmap_get(&units->first_copy, die_key(&origin))});
		idmap_put(&units->first_copy, die_key(&origin), (uint32_t)units->copies.count - 1);
	}
}

const struct outline *unit_outline(struct units *units, struct unit *unit)
{
	if (unit->outline)
		return unit->outline;
	struct outline *outline = pool_new(units->pool, struct outline);

	split_attach(units, unit);
	walk_scopes(units, unit, outline);
	vec_trim(units->pool, &outline->bodies);
	note_copies(units, outline);
	pool_charge(units->pool, LIBDW_BYTES_PER_OUTLINE);
	unit->outline = outline;
	return outline;
}

struct out_of_line_copy *unit_body_at(struct units *units, struct unit *unit, uint64_t address)
{
	const struct outline *outline = unit_outline(units, unit);
	uint32_t id = range_map_get(&outline->body_ranges, address);

	return id == NO_ID ? NULL : &outline->bodies.items[id];
}

static void walk_calls(struct units *units, struct unit *unit, struct out_of_line_copy *body)
{
	SCRATCH_POOL(scratch, units->pool);
	struct nested_walk nested = {.walk.die = body->die, .pool = scratch};
	bool descend = true;

	body->calls.count = 0;
	for (uint32_t id = NO_ID; step(&nested, id, descend);) {
		int tag = dwarf_tag(&nested.walk.die);

		id = tag == DW_TAG_inlined_subroutine ? (uint32_t)body->calls.count : NO_ID;
		descend = id != NO_ID || is_block(tag);
		if (id == NO_ID)
			continue;
		vec_push(units->pool, &body->calls,
			 (struct inlined_call){nested.walk.die, .caller = enclosing_id(&nested)});
		unit_add_ranges(unit, &nested.walk.die, id, scratch, &nested.ranges);
	}
	vec_trim(units->pool, &body->calls);
	body->call_ranges = range_map_build(units->pool, &nested.ranges, LAST_RANGE_WINS);
	body->has_calls = true;
}

uint32_t body_call_at(struct units *units, struct unit *unit, struct out_of_line_copy *body,
		      uint64_t address)
{
	if (!body->has_calls)
		walk_calls(units, unit, body);
	return range_map_get(&body->call_ranges, address);
}

bool units_parent(struct units *units, Dwarf_Die die, Dwarf_Die *parent)
{
	const struct outline *outline = unit_outline(units, units_of(units, &die));
	size_t below = count_up_to(outline->scopes.items, outline->scopes.count, die_key(&die));

	if (!below || outline->scopes.items[below - 1] != die_key(&die) ||
	    outline->parents.items[below - 1] == NO_ID)
		return false;
	uint64_t distance =
		die_key(&die) - outline->scopes.items[outline->parents.items[below - 1]];

	*parent = (Dwarf_Die){.addr = (uint8_t *)die.addr - distance, .cu = die.cu};
	return true;
}

static bool is_link_time_unit(const struct unit *unit)
{
	return same_text(unit->name, "<artificial>");
}

uint32_t units_first_copy(struct units *units, struct unit *user, Dwarf_Die *origin)
{
	unit_outline(units, units_of(units, origin));
	/* gcc's LTO can put the copy in any of the units that it makes. */
	if (is_link_time_unit(user) && !units->outlined_link_time_units) {
		for (size_t i = 0; i < units->list.count; i++)
			if (is_link_time_unit(units->list.items[i]))
				unit_outline(units, units->list.items[i]);
		units->outlined_link_time_units = true;
	}
	return idmap_get(&units->first_copy, die_key(origin));
}
