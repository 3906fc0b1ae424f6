/*
 * A function is known by a key: its signature, and what else it takes to tell it from others. The
 * key of an entry never depends on symbols, so all copies of a function agree on it. Symbols give
 * the name that perf prints, and stand in where there is no entry.
 */
#include "symbols/dwarf/identity.h"

#include "base/buffer.h"
#include "base/hash.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/draft.h"

struct identities identities_in(struct pool *pool, struct binary *binary, struct units *units)
{
	return (struct identities){pool, binary, units, .keys = interner_in(pool),
				   .by_origin.pool = pool};
}

static uint32_t intern(struct identities *identities, const struct function_draft *draft)
{
	struct pool *pool = identities->pool;
	struct buffer key = {.pool = draft->scratch};

	buffer_add(&key, &draft->distinction, sizeof(draft->distinction));
	buffer_add_text(&key, draft->key_text);
	uint32_t id = interner_find(&identities->keys, key.items, key.count);

	if (id != NO_ID)
		return id;
	struct function *function = pool_copy(pool, &draft->function, sizeof(*function));

	function->name = pool_strdup(pool, function->name);
	function->signature = same_text(function->signature, function->name)
				      ? function->name
				      : pool_strdup(pool, function->signature);
	vec_reserve(pool, &identities->functions, 1);
	id = interner_add(&identities->keys, key.items, key.count);
	vec_push(pool, &identities->functions, function);
	return id;
}

static struct debug_entry entry_of(struct identities *identities, struct unit *user, Dwarf_Die die)
{
	struct debug_entry entry = {.origin = die_origin(die), .user = user};

	entry.home = units_of(identities->units, &entry.origin);
	entry.language = entry.home->language ? entry.home->language : user->language;
	entry.name = die_name(entry.origin);
	entry.linkage_name = die_linkage_name(entry.origin);
	return entry;
}

static uint32_t identify_symbol(struct identities *identities, uint32_t index)
{
	SCRATCH_POOL(scratch, identities->pool);
	const struct symbol *symbol = binary_symbol(identities->binary, index);
	struct name_parts parts = name_split(symbol->linkage_name);
	struct spelling spelling = symbol_spell(scratch, identities->binary, index);
	struct function_draft draft = {scratch,
				       {.name = spelling.name, .signature = spelling.signature},
				       .key_text = spelling.signature};

	if (spelling.mangling >= MANGLING_RUST_LEGACY) {
		/* Each crate that uses a generic instance can have a copy, under its own v0 symbol.
		 */
		draft.distinction.other =
			hash_text(spelling.mangling == MANGLING_RUST_V0
					  ? demangle_with_crates(scratch, spelling.stem)
					  : spelling.stem,
				  0);
	} else {
		draft.function.unit = symbol_unit(symbol);
		if (draft.function.unit)
			draft.distinction.other = hash_text(draft.function.unit, 0);
		/* Equal global names are one function: a JIT compiles some several times. */
		if ((symbol->unit || parts.tagged_length > parts.stem_length) &&
		    symbol_has_twin(identities->binary, index))
			draft.distinction.line = symbol->start + 1;
	}
	return intern(identities, &draft);
}

/*
 * With line tables only, clang gives a function no place, and no entry for an out-of-line copy in
 * which nothing is inlined. So its name is all that leads from an inlined copy to that one.
 */
static uint32_t undescribed_copy(struct identities *identities, const struct debug_entry *entry)
{
	const struct namesakes *by_stem = namesakes_by_stem(identities->binary);

	for (uint32_t index = namesakes_first(by_stem, entry->name); index != NO_ID;
	     index = by_stem->next[index]) {
		const struct symbol *symbol = binary_symbol(identities->binary, index);

		if (names_have_one_stem(symbol->linkage_name, entry->name) &&
		    units_at(identities->units, symbol->start) == entry->home &&
		    !unit_body_at(identities->units, entry->home, symbol->start))
			return symbol_original(identities->binary, index);
	}
	return NO_ID;
}

static uint32_t identify_entry(struct identities *identities, struct debug_entry *entry)
{
	SCRATCH_POOL(scratch, identities->pool);
	struct function_draft draft = draft_of_entry(identities, scratch, entry);
	uint32_t copy =
		!draft.function.file && entry->name ? undescribed_copy(identities, entry) : NO_ID;

	if (copy != NO_ID)
		return identify_symbol(identities, copy);
	return draft.key_text ? intern(identities, &draft) : NO_ID;
}

static const struct function *function_of(struct identities *identities, struct debug_entry *entry)
{
	uint32_t id = idmap_get(&identities->by_origin, die_key(&entry->origin));

	if (id == NO_ID) {
		id = identify_entry(identities, entry);
		if (id == NO_ID)
			return NULL;
		idmap_put(&identities->by_origin, die_key(&entry->origin), id);
	}
	return identities->functions.items[id];
}

const struct function *identities_of_entry(struct identities *identities, struct unit *unit,
					   Dwarf_Die die)
{
	struct debug_entry entry = entry_of(identities, unit, die);

	return function_of(identities, &entry);
}

void identities_describe_call(struct identities *identities, struct unit *unit,
			      struct inlined_call *call)
{
	if (call->function)
		return;
	call->file = unit_file(identities->units, unit,
			       die_number(&call->die, DW_AT_call_file, UINT64_MAX));
	call->line = (uint32_t)die_number(&call->die, DW_AT_call_line, 0);
	call->function = identities_of_entry(identities, unit, call->die);
}

/* NULL unless the debug information has a function that starts, or goes on, at the symbol. */
static const struct function *described_function(struct identities *identities,
						 const struct symbol *symbol)
{
	struct unit *unit = units_at(identities->units, symbol->start);
	struct out_of_line_copy *body =
		unit ? unit_body_at(identities->units, unit, symbol->start) : NULL;

	if (!body || (body->entry != symbol->start && !name_split(symbol->linkage_name).is_clone))
		return NULL;
	SCRATCH_POOL(scratch, identities->pool);
	struct debug_entry entry = entry_of(identities, unit, body->die);

	return entry_has_symbol(identities, scratch, &entry, symbol->linkage_name)
		       ? function_of(identities, &entry)
		       : NULL;
}

const struct function *identities_of_symbol(struct identities *identities, uint32_t index)
{
	const struct symbol *symbol = binary_symbol(identities->binary, index);
	const struct function *function = described_function(identities, symbol);

	if (function)
		return function;
	uint32_t original = name_split(symbol->linkage_name).is_clone
				    ? symbol_original(identities->binary, index)
				    : index;

	if (original != index)
		function =
			described_function(identities, binary_symbol(identities->binary, original));
	if (function)
		return function;
	uint32_t id = identify_symbol(identities, original);

	return identities->functions.items[id];
}
