/* The walks over a unit: one for its scopes, and one for each function that is asked about. */
#include "base/job.h"
#include "symbols/dwarf/split.h"
#include "symbols/dwarf/units.h"

enum {
	/* Roughly what libdw holds for the abbreviations of a unit that it has read. */
	LIBDW_BYTES_PER_OUTLINE = 8192
};

static bool is_swapped(const struct unit *unit)
{
	return unit->file->sections[DEBUG_INFO].swapped;
}

struct die_walk unit_walk(struct units *units, struct unit *unit, Dwarf_Die top)
{
	/* The content of a split unit takes the place of its skeleton once it is found. */
	if (!unit->reader || unit->reader->handle != top.cu)
		unit->reader = die_reader_create(units->pool, top, is_swapped(unit));
	return die_walk_below(unit->reader, top);
}

/* A walk that knows, for each entry, the nearest one around it that was given a mark. */
struct nested_walk {
	struct die_walk walk;
	struct pool *pool;
	VEC(uint64_t) around; /* by depth */
	size_t steps;
	range_vec ranges;
};

/* 0 if there is none. */
static uint64_t enclosing_mark(const struct nested_walk *nested)
{
	size_t depth = nested->walk.depth;

	return depth && depth <= nested->around.count ? nested->around.items[depth - 1] : 0;
}

/* `mark` is that of the present entry, or 0. */
static inline bool step(struct nested_walk *nested, uint64_t mark, bool descend)
{
	job_poll_at(++nested->steps);
	if (descend) {
		uint64_t nearest = mark ? mark : enclosing_mark(nested);

		if (nested->walk.depth < nested->around.count)
			nested->around.items[nested->walk.depth] = nearest;
		else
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

static bool is_scope(const struct unit *unit, int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
	       (unit->language != LANGUAGE_C && tag_is_class(tag));
}

/* Most of a unit is inside its functions, where C and Rust declare nothing that we name. */
static bool may_hold_scopes(const struct unit *unit, int tag)
{
	if (tag == DW_TAG_subprogram)
		return unit->language != LANGUAGE_C && unit->language != LANGUAGE_RUST;
	return is_scope(unit, tag) || is_block(tag);
}

static inline void extend_runs(struct pool *pool, struct scope_runs *runs, uint64_t start,
			       uint64_t parent)
{
	if (parent == (runs->parents.count ? *vec_last(&runs->parents) : 0))
		return;
	vec_push(pool, &runs->starts, start);
	vec_push(pool, &runs->parents, parent);
}

static void walk_scopes(struct units *units, struct unit *unit, struct outline *outline)
{
	SCRATCH_POOL(scratch, units->pool);
	/* Later walks meet only a few of the unit's abbreviations, so this reader is not kept. */
	struct die_reader *reader = die_reader_create(scratch, unit->content, is_swapped(unit));
	struct nested_walk nested = {die_walk_below(reader, unit->content), .pool = scratch};
	bool descend = true;

	for (uint64_t mark = 0; step(&nested, mark, descend);) {
		const struct die_layout *layout = nested.walk.layout;
		uint64_t key = die_key(&nested.walk.die);
		int tag = layout->tag;

		outline->has_types |= proves_types(tag);
		descend = layout->has_children && may_hold_scopes(unit, tag);
		mark = is_scope(unit, tag) || tag == DW_TAG_typedef ? key : 0;
		if (mark)
			extend_runs(units->pool, &outline->runs, key, enclosing_mark(&nested));
		/* The parent of what is not visited is unknown. */
		if (layout->has_children && !descend)
			extend_runs(units->pool, &outline->runs, key + 1, 0);
		if (tag == DW_TAG_subprogram && layout->has_code)
			add_body(units, unit, outline, &nested);
	}
	vec_trim(units->pool, &outline->runs.starts);
	vec_trim(units->pool, &outline->runs.parents);
	outline->body_ranges = range_map_build(units->pool, &nested.ranges, LAST_RANGE_WINS);
}

bool unit_defines_function(struct units *units, struct unit *unit, const char *name)
{
	unit_outline(units, unit); /* which finds the content of a split unit */
	struct die_walk walk = unit_walk(units, unit, unit->content);
	size_t steps = 0;

	for (bool descend = true; die_walk_next(&walk, descend);) {
		job_poll_at(++steps);
		descend = may_hold_scopes(unit, walk.layout->tag);
		if (walk.layout->tag == DW_TAG_subprogram &&
		    !die_flag(&walk.die, DW_AT_declaration) &&
		    same_text(die_text(&walk.die, DW_AT_name), name))
			return true;
	}
	return false;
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

void body_list_calls(struct units *units, struct unit *unit, struct pool *pool,
		     struct out_of_line_copy *body)
{
	if (body->has_calls)
		return;
	SCRATCH_POOL(scratch, pool);
	struct nested_walk nested = {unit_walk(units, unit, body->die), .pool = scratch};
	bool descend = true;

	body->calls.count = 0;
	/* A call's mark is one more than its index, so that no mark gives NO_ID. */
	for (uint32_t mark = 0; step(&nested, mark, descend);) {
		int tag = nested.walk.layout->tag;

		mark = tag == DW_TAG_inlined_subroutine ? (uint32_t)body->calls.count + 1 : 0;
		descend = mark || is_block(tag);
		if (!mark)
			continue;
		vec_push(pool, &body->calls,
			 (struct inlined_call){nested.walk.die,
					       .caller = (uint32_t)(enclosing_mark(&nested) - 1)});
		unit_add_ranges(unit, &nested.walk.die, mark - 1, scratch, &nested.ranges);
	}
	vec_trim(pool, &body->calls);
	body->call_ranges = range_map_build(pool, &nested.ranges, LAST_RANGE_WINS);
	body->has_calls = true;
}

uint32_t body_call_at(struct units *units, struct unit *unit, struct out_of_line_copy *body,
		      uint64_t address)
{
	body_list_calls(units, unit, units->pool, body);
	return range_map_get(&body->call_ranges, address);
}

bool units_parent(struct units *units, Dwarf_Die die, Dwarf_Die *parent)
{
	struct unit *unit = units_of(units, &die);
	const struct scope_runs *runs = &unit_outline(units, unit)->runs;
	size_t below = count_up_to(runs->starts.items, runs->starts.count, die_key(&die));
	int tag = dwarf_tag(&die);

	if (!below || !runs->parents.items[below - 1] ||
	    !(is_scope(unit, tag) || tag == DW_TAG_typedef))
		return false;
	uint64_t distance = die_key(&die) - runs->parents.items[below - 1];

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
