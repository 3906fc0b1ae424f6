#include "symbols/dwarf/draft.h"

#include "symbols/dwarf/closures.h"
#include "symbols/dwarf/cxx_names.h"

static size_t identifier_length(const char *name)
{
	return starts_with(name, "operator") ? 0 : strcspn(name, "<{~");
}

bool entry_has_symbol(struct identities *identities, struct pool *scratch,
		      const struct debug_entry *entry, const char *symbol)
{
	size_t length = name_split(symbol).stem_length;
	const char *stem = pool_strndup(scratch, symbol, length);

	if (same_text(stem, entry->linkage_name) || same_text(stem, entry->name))
		return true;
	struct spelling spelling = name_spell(scratch, stem);

	if (spelling.mangling == MANGLING_NONE)
		return !unit_defines_function(identities->units, entry->home, stem);
	if (entry->linkage_name)
		return same_text(spelling.signature,
				 name_spell(scratch, entry->linkage_name).signature);
	return !entry->name ||
	       memmem(stem, length, entry->name, identifier_length(entry->name)) != NULL;
}

/* The symbol of an out-of-line copy, for choice one that is no clone. NULL if there is none. */
static const struct symbol *symbol_of_entry(struct identities *identities, struct pool *scratch,
					    struct debug_entry *entry)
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
		    !entry_has_symbol(identities, scratch, entry, symbol->linkage_name))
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
				  const struct debug_entry *entry, const char *path)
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

static void spell_mangled(struct identities *identities, const struct debug_entry *entry,
			  struct spelling spelling, struct function_draft *draft)
{
	draft->function.name = spelling.name;
	draft->function.signature =
		spelling.mangling == MANGLING_RUST_LEGACY
			? rust_signature(identities, draft->scratch, entry, spelling.name)
			: spelling.signature;
	draft->key_text = draft->function.signature;
}

static void spell_composed(struct identities *identities, struct debug_entry *entry,
			   struct function_draft *draft)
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
static void spell_plain(struct identities *identities, struct debug_entry *entry,
			struct function_draft *draft)
{
	const struct symbol *symbol = symbol_of_entry(identities, draft->scratch, entry);
	const char *own = entry->name && (entry->language != LANGUAGE_OTHER || !entry->linkage_name)
				  ? entry->name
				  : entry->linkage_name;

	if (!symbol && !own)
		return;
	struct spelling spelling = name_spell_in(draft->scratch, identities->binary,
						 symbol ? symbol->linkage_name : own);

	spell_mangled(identities, entry, spelling, draft);
	if (entry->language == LANGUAGE_C && spelling.mangling == MANGLING_CXX)
		draft->key_text = draft->function.signature = spelling.name;
	if (own && spelling.mangling == MANGLING_NONE)
		draft->key_text = name_spell_in(draft->scratch, identities->binary, own).stem;
	if (entry->language != LANGUAGE_C)
		draft->distinction.line = draft->function.line;
	if (symbol && !draft->function.file)
		draft->function.unit = symbol_unit(symbol);
}

static bool can_compose(struct identities *identities, const struct debug_entry *entry)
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

static void add_distinction(const struct debug_entry *entry, bool is_global_cxx,
			    struct function_draft *draft)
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

struct function_draft draft_of_entry(struct identities *identities, struct pool *scratch,
				     struct debug_entry *entry)
{
	struct source_place place = closure_function_place(identities->units, entry->origin);
	struct function_draft draft = {scratch,
				       .function = {.file = place.file, .line = place.line}};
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
		return draft;
	if (entry->language != LANGUAGE_C && closure_is_named_in(draft.function.signature)) {
		place = closure_first_place(identities->units, entry->origin);
		draft.function.lambda_file = place.file;
		draft.function.lambda_line = place.line;
	}
	add_distinction(entry,
			linked.mangling == MANGLING_CXX && die_flag(&declaration, DW_AT_external) &&
				!strstr(linked.signature, "(anonymous namespace)"),
			&draft);
	return draft;
}
