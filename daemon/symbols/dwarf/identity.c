/*
 * A function is known by a key: its signature, and what else it takes to tell it from others. The
 * key of an entry never depends on symbols, so all copies of a function agree on it. Symbols give
 * the name that perf prints, and stand in where there is no entry.
 */
#include "symbols/dwarf/identity.h"

#include "base/buffer.h"
#include "base/hash.h"
#include "symbols/dwarf/closures.h"
#include "symbols/dwarf/cxx_names.h"

struct distinction {
	const void *file;
	uint64_t line;
	const void *lambda_file;
	uint64_t lambda_line;
	uint64_t other;
};

struct draft {
	struct pool *scratch;
	struct function function;
	const char *key_text;
	struct distinction distinction;
};

/* What the debug information says of a function. */
struct entry {
	Dwarf_Die origin;
	struct unit *user, *home;
	enum language language;
	const char *name, *linkage_name; /* either can be NULL */
};

struct identities identities_in(struct pool *pool, struct binary *binary, struct units *units)
{
	return (struct identities){pool, binary, units, .keys = interner_in(pool),
				   .by_origin.pool = pool};
}

static uint32_t intern(struct identities *identities, const struct draft *draft)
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

static struct entry entry_of(struct identities *identities, struct unit *user, Dwarf_Die die)
{
	struct entry entry = {.origin = die_origin(die), .user = user};

	entry.home = units_of(identities->units, &entry.origin);
	entry.language = entry.home->language ? entry.home->language : user->language;
	entry.name = die_name(entry.origin);
	entry.linkage_name = die_linkage_name(entry.origin);
	return entry;
}

static bool defines_function(struct identities *identities, struct unit *unit, const char *name)
{
	const struct outline *outline = unit_outline(identities->units, unit);

	vec_each (key, &outline->scopes) {
		Dwarf_Die die = {.addr = (uint8_t *)unit->content.addr +
					 (*key - die_key(&unit->content)),
				 .cu = unit->content.cu};

		if (dwarf_tag(&die) == DW_TAG_subprogram && !die_flag(&die, DW_AT_declaration) &&
		    same_text(die_text(&die, DW_AT_name), name))
			return true;
	}
	return false;
}

static size_t identifier_length(const char *name)
{
	return starts_with(name, "operator") ? 0 : strcspn(name, "<{~");
}

/*
 * Whether the symbol at an entry's code is that function, if only by an alias. It is not where a
 * compiler or a linker has merged two functions with equal code.
 */
static bool symbol_is_entry(struct identities *identities, struct pool *scratch,
			    const struct entry *entry, const char *symbol)
{
	size_t length = name_split(symbol).stem_length;
	const char *stem = pool_strndup(scratch, symbol, length);

	if (same_text(stem, entry->linkage_name) || same_text(stem, entry->name))
		return true;
	struct spelling spelling = name_spell(scratch, stem);

	if (spelling.mangling == MANGLING_NONE)
		return !defines_function(identities, entry->home, stem);
	if (entry->linkage_name)
		return same_text(spelling.signature,
				 name_spell(scratch, entry->linkage_name).signature);
	return !entry->name ||
	       memmem(stem, length, entry->name, identifier_length(entry->name)) != NULL;
}

/* The symbol of an out-of-line copy, for choice one that is no clone. NULL if there is none. */
static const struct symbol *symbol_of_entry(struct identities *identities, struct pool *scratch,
					    struct entry *entry)
{
	struct units *units = identities->units;
	const struct symbol *best = NULL;
	bool best_is_clone = true;

	for (uint32_t copy = units_first_copy(units, entry->user, &entry->origin); copy != NO_ID;
	     copy = units->copies.items[copy].next) {
		uint64_t address = units->copies.items[copy].entry;
		uint32_t index = binary_symbol_at(identities->binary, address);
		const struct symbol *symbol =
			index == NO_ID ? NULL : binary_symbol(identities->binary, index);

		if (!symbol || symbol->start != address ||
		    !symbol_is_entry(identities, scratch, entry, symbol->linkage_name))
			continue;
		bool is_clone = name_split(symbol->linkage_name).is_clone;

		if (!best || is_clone < best_is_clone ||
		    (is_clone == best_is_clone && symbol->start < best->start)) {
			best = symbol;
			best_is_clone = is_clone;
		}
	}
	return best;
}

/* The older mangling has no generic arguments, and no numbers for closures. The entries do. */
static const char *rust_signature(struct identities *identities, struct pool *scratch,
				  const struct entry *entry, const char *path)
{
	static const char closure[] = "{{closure}}";
	const char *arguments = entry->name ? strchr(entry->name, '<') : NULL;
	const char *tail = arguments ? text_replace(scratch, arguments, "_env#", "#") : "";
	char *head = pool_strdup(scratch, path);
	Dwarf_Die scope = die_declaration(entry->origin);

	for (bool more = strstr(head, closure); more;
	     more = units_parent(identities->units, scope, &scope)) {
		const char *name = die_name(scope);
		char *last = NULL;

		for (char *at = head; (at = strstr(at, closure)); at++)
			last = at;
		if (!last || !name || *name != '{' || starts_with(name, "{impl"))
			continue;
		tail = pool_printf(scratch, "%.*s%s%s", (int)strcspn(name, "<"), name,
				   last + strlen(closure), tail);
		*last = '\0';
	}
	return pool_printf(scratch, "%s%s", head, tail);
}

static void spell_mangled(struct identities *identities, const struct entry *entry,
			  struct spelling spelling, struct draft *draft)
{
	draft->function.name = spelling.name;
	draft->function.signature =
		spelling.mangling == MANGLING_RUST_LEGACY
			? rust_signature(identities, draft->scratch, entry, spelling.name)
			: spelling.signature;
	draft->key_text = draft->function.signature;
}

static void spell_composed(struct identities *identities, struct entry *entry, struct draft *draft)
{
	struct composed_name composed =
		cxx_compose(draft->scratch, identities->units, entry->origin);
	const struct symbol *symbol = symbol_of_entry(identities, draft->scratch, entry);

	draft->function.name =
		symbol ? name_spell(draft->scratch, symbol->linkage_name).name : composed.name;
	draft->key_text = draft->function.signature = composed.signature;
	draft->distinction.line = draft->function.line;
	draft->distinction.other = composed.is_vague ? die_key(&entry->origin) : 0;
}

/* C, and whatever has too little debug information for more than a bare name. */
static void spell_plain(struct identities *identities, struct entry *entry, struct draft *draft)
{
	const struct symbol *symbol = symbol_of_entry(identities, draft->scratch, entry);
	const char *own = entry->name && (entry->language != LANGUAGE_OTHER || !entry->linkage_name)
				  ? entry->name
				  : entry->linkage_name;

	if (!symbol && !own)
		return;
	struct spelling spelling = name_spell(draft->scratch, symbol ? symbol->linkage_name : own);

	spell_mangled(identities, entry, spelling, draft);
	if (entry->language == LANGUAGE_C && spelling.mangling == MANGLING_CXX)
		draft->key_text = draft->function.signature = spelling.name;
	if (own && spelling.mangling == MANGLING_NONE)
		draft->key_text = name_spell(draft->scratch, own).stem;
	if (entry->language != LANGUAGE_C)
		draft->distinction.line = draft->function.line;
	if (symbol && !draft->function.file)
		draft->function.unit = symbol_unit(symbol);
}

static bool can_compose(struct identities *identities, const struct entry *entry)
{
	return entry->language == LANGUAGE_CXX && !entry->linkage_name &&
	       !cxx_has_plain_name(identities->units, entry->origin) &&
	       (!entry->home->language || unit_outline(identities->units, entry->home)->has_types);
}

/* `vector<(anonymous namespace)::T>::clear()` is in a header, yet another function in each unit. */
static bool is_instance_on_local_type(const char *signature)
{
	const char *arguments = strchr(signature, '<');

	return arguments && strstr(arguments, "(anonymous namespace)");
}

static void add_distinction(const struct entry *entry, bool is_global_cxx, struct draft *draft)
{
	struct function *function = &draft->function;
	Dwarf_Die declaration = die_declaration(entry->origin);

	if (entry->language == LANGUAGE_RUST) {
		/* Two versions of a crate, or two functions in blocks, can have one path. */
		draft->distinction.file = function->file;
		draft->distinction.line = function->line;
		function->unit = NULL;
		return;
	}
	draft->distinction.lambda_file = function->lambda_file;
	draft->distinction.lambda_line = function->lambda_line;
	if (is_instance_on_local_type(function->signature) && entry->home->name) {
		draft->distinction.file = entry->home;
		function->unit = base_name(entry->home->name);
	} else if (!function->file) {
		draft->distinction.file = function->unit ? entry->home : NULL;
	} else if (!is_global_cxx) {
		draft->distinction.file = function->file;
		if (!die_flag(&declaration, DW_AT_external) ||
		    strstr(function->signature, "(anonymous namespace)"))
			function->unit = base_name(function->file->path);
	}
}

static uint32_t identify_entry(struct identities *identities, struct entry *entry)
{
	SCRATCH_POOL(scratch, identities->pool);
	struct place place = closure_function_place(identities->units, entry->origin);
	struct draft draft = {scratch, .function = {.file = place.file, .line = place.line}};
	struct spelling linked =
		name_spell(scratch, entry->linkage_name ? entry->linkage_name : "");
	Dwarf_Die declaration = die_declaration(entry->origin);

	if (linked.mangling != MANGLING_NONE && entry->language != LANGUAGE_C)
		spell_mangled(identities, entry, linked, &draft);
	else if (can_compose(identities, entry))
		spell_composed(identities, entry, &draft);
	else
		spell_plain(identities, entry, &draft);
	if (!draft.key_text)
		return NO_ID;
	if (entry->language != LANGUAGE_C && closure_is_named_in(draft.function.signature)) {
		place = closure_first_place(identities->units, entry->origin);
		draft.function.lambda_file = place.file;
		draft.function.lambda_line = place.line;
	}
	add_distinction(entry,
			linked.mangling == MANGLING_CXX && die_flag(&declaration, DW_AT_external) &&
				!strstr(linked.signature, "(anonymous namespace)"),
			&draft);
	return intern(identities, &draft);
}

static const struct function *function_of(struct identities *identities, struct entry *entry)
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
	struct entry entry = entry_of(identities, unit, die);

	return function_of(identities, &entry);
}

/* NULL unless the debug information has a function that starts, or goes on, where the symbol does.
 */
static const struct function *described_function(struct identities *identities,
						 const struct symbol *symbol)
{
	struct unit *unit = units_at(identities->units, symbol->start);
	struct body *body = unit ? unit_body_at(identities->units, unit, symbol->start) : NULL;

	if (!body || (body->entry != symbol->start && !name_split(symbol->linkage_name).is_clone))
		return NULL;
	SCRATCH_POOL(scratch, identities->pool);
	struct entry entry = entry_of(identities, unit, body->die);

	return symbol_is_entry(identities, scratch, &entry, symbol->linkage_name)
		       ? function_of(identities, &entry)
		       : NULL;
}

static const struct families *families_of(struct identities *identities)
{
	if (!identities->families)
		identities->families = families_create(identities->pool, identities->binary);
	return identities->families;
}

static const struct function *bare_function(struct identities *identities, uint32_t index)
{
	SCRATCH_POOL(scratch, identities->pool);
	const struct symbol *symbol = binary_symbol(identities->binary, index);
	struct name_parts parts = name_split(symbol->linkage_name);
	struct spelling spelling = name_spell(scratch, symbol->linkage_name);
	struct draft draft = {scratch,
			      {.name = spelling.name, .signature = spelling.signature},
			      .key_text = spelling.signature};

	if (spelling.mangling >= MANGLING_RUST_LEGACY) {
		draft.distinction.other = hash_text(spelling.stem, 0);
	} else {
		draft.function.unit = symbol_unit(symbol);
		if (draft.function.unit)
			draft.distinction.other = hash_text(draft.function.unit, 0);
		/* Equal global names are one function: a JIT compiles some several times. */
		if ((symbol->unit || parts.tagged_length > parts.stem_length) &&
		    families_has_twin(families_of(identities), index))
			draft.distinction.line = symbol->start + 1;
	}
	uint32_t id = intern(identities, &draft);

	return identities->functions.items[id];
}

const struct function *identities_of_symbol(struct identities *identities, uint32_t index)
{
	const struct symbol *symbol = binary_symbol(identities->binary, index);
	const struct function *function = described_function(identities, symbol);

	if (function)
		return function;
	uint32_t original = name_split(symbol->linkage_name).is_clone
				    ? families_original(families_of(identities), index)
				    : index;

	if (original != index)
		function =
			described_function(identities, binary_symbol(identities->binary, original));
	return function ? function : bare_function(identities, original);
}
