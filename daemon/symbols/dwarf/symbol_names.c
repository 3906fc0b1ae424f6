#include "symbols/dwarf/symbol_names.h"

#include <elf.h>

#include "base/buffer.h"
#include "symbols/demangle.h"

enum {
	/* Keeps the work linear when a header's static function is in thousands of units. */
	MAX_FAMILY_SEARCH = 4096,
};

char *text_replace(struct pool *pool, const char *text, const char *old, const char *replacement)
{
	struct buffer out = {.pool = pool};

	for (const char *found; (found = strstr(text, old)); text = found + strlen(old)) {
		buffer_add(&out, text, (size_t)(found - text));
		buffer_add_text(&out, replacement);
	}
	buffer_add_text(&out, text);
	return buffer_text(&out);
}

/* Without the return type and the ABI tag, which cannot be composed from debug information. */
static const char *cxx_signature(struct pool *pool, const char *stem, const char *name)
{
	const char *signature = demangle_signature(pool, stem);
	const char *named = strstr(signature, pool_printf(pool, "%s(", name));

	return text_replace(pool, named ? named : signature, "[abi:cxx11]", "");
}

/* `f@@V2` is f itself, while `f@V1` and `f@plt` are other code. */
static bool is_other_version(struct name_parts parts)
{
	return *parts.version && !starts_with(parts.version, "@@");
}

/* `demangled` is the whole name as demangle_name() gives it, or NULL if that is not at hand. */
static struct spelling spell(struct pool *pool, const char *linkage_name, const char *demangled)
{
	struct name_parts parts = name_split(linkage_name);
	const char *stem = pool_strndup(pool, linkage_name, parts.stem_length);
	struct spelling spelling = {stem, stem, stem, name_mangling(stem)};

	if (name_is_ocaml(stem))
		spelling.name = spelling.signature = demangle_ocaml_function(pool, stem);
	if (spelling.mangling != MANGLING_NONE)
		spelling.name = spelling.signature = demangled && !linkage_name[parts.stem_length]
							     ? demangled
							     : demangle_name(pool, stem);
	if (spelling.mangling == MANGLING_CXX)
		spelling.signature = cxx_signature(pool, stem, spelling.name);
	if (spelling.mangling == MANGLING_RUST_V0)
		spelling.signature = text_replace(pool, spelling.name, "::<", "<");
	if (*parts.version) {
		spelling.name = pool_printf(pool, "%s%s", spelling.name, parts.version);
		if (is_other_version(parts))
			spelling.signature =
				pool_printf(pool, "%s%s", spelling.signature, parts.version);
	}
	return spelling;
}

struct spelling name_spell(struct pool *pool, const char *linkage_name)
{
	return spell(pool, linkage_name, NULL);
}

static bool is_of_go(const struct binary *binary, const char *linkage_name)
{
	return strchr(linkage_name, '.') && name_mangling(linkage_name) == MANGLING_NONE &&
	       binary_is_go(binary);
}

struct spelling name_spell_in(struct pool *pool, const struct binary *binary,
			      const char *linkage_name)
{
	return is_of_go(binary, linkage_name)
		       ? (struct spelling){linkage_name, linkage_name, linkage_name, MANGLING_NONE}
		       : name_spell(pool, linkage_name);
}

struct spelling symbol_spell(struct pool *pool, struct binary *binary, uint32_t symbol)
{
	const char *linkage_name = binary_symbol(binary, symbol)->linkage_name;

	return name_mangling(linkage_name) == MANGLING_NONE || binary_machine(binary) == EM_NONE
		       ? name_spell_in(pool, binary, linkage_name)
		       : spell(pool, linkage_name, binary_symbol_name(binary, symbol));
}

bool symbol_is_clone(const struct binary *binary, const struct symbol *symbol)
{
	return name_split(symbol->linkage_name).is_clone && !is_of_go(binary, symbol->linkage_name);
}

const char *symbol_unit(const struct symbol *symbol)
{
	const char *unit = symbol->unit ? base_name(symbol->unit) : "";

	/* LTO and rustc make up names for their units, which change from build to build. */
	if (!*unit || *unit == '<' || ends_with(unit, ".o") || strstr(unit, "-cgu."))
		return NULL;
	return unit;
}

bool names_have_one_stem(const char *a, const char *b)
{
	struct name_parts one = name_split(a), other = name_split(b);

	return one.stem_length == other.stem_length && memcmp(a, b, one.stem_length) == 0 &&
	       is_other_version(one) == is_other_version(other);
}

/* How well `other` fits as what `symbol` is, or was cloned from. 0 if not at all. */
static int closeness(const struct symbol *symbol, const struct symbol *other)
{
	struct name_parts own = name_split(symbol->linkage_name);
	struct name_parts parts = name_split(other->linkage_name);

	if (parts.is_clone || !names_have_one_stem(symbol->linkage_name, other->linkage_name))
		return 0;
	if (own.is_clone && own.tagged_length > own.stem_length &&
	    own.tagged_length == parts.tagged_length &&
	    memcmp(symbol->linkage_name, other->linkage_name, own.tagged_length) == 0)
		return 3;
	if (same_text(symbol_unit(symbol), symbol_unit(other)))
		return 2;
	/* The clones of a global function are local, and BOLT puts all parts in a made-up unit. */
	return symbol_unit(other) && symbol_unit(symbol) ? 0 : 1;
}

struct relative {
	uint32_t symbol;
	int closeness;
	bool alone;
};

static struct relative nearest_relative(struct binary *binary, uint32_t index)
{
	const struct symbol *symbol = binary_symbol(binary, index);
	const struct namesakes *by_stem = namesakes_by_stem(binary);
	uint32_t other = namesakes_first(by_stem, symbol->linkage_name);
	struct relative nearest = {0};

	for (size_t seen = 0; other != NO_ID && seen < MAX_FAMILY_SEARCH;
	     other = by_stem->next[other], seen++) {
		int fit = other == index ? 0 : closeness(symbol, binary_symbol(binary, other));

		if (fit && fit >= nearest.closeness)
			nearest = (struct relative){other, fit, fit > nearest.closeness};
	}
	return nearest;
}

uint32_t symbol_original(struct binary *binary, uint32_t symbol)
{
	if (!symbol_is_clone(binary, binary_symbol(binary, symbol)))
		return symbol;
	struct relative nearest = nearest_relative(binary, symbol);

	return nearest.alone ? nearest.symbol : symbol;
}

bool symbol_has_twin(struct binary *binary, uint32_t symbol)
{
	return nearest_relative(binary, symbol).closeness >= 2;
}
