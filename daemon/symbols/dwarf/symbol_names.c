#include "symbols/dwarf/symbol_names.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "symbols/demangle.h"

enum {
	/* Keeps the work linear when a header's static function is in thousands of units. */
	MAX_FAMILY_SEARCH = 4096,
};

static const char *const clone_words[] = {
	"isra",	  "constprop",	 "part",    "cold",    "localalias", "clone",
	"__part", "specialized", "argprom", "argelim", "warm",	     "eh",
};
static const char *const tag_words[] = {"lto_priv", "llvm", "__uniq"};

static bool is_one_of(const char *word, size_t length, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strlen(words[i]) == length && memcmp(words[i], word, length) == 0)
			return true;
	return false;
}

/* Reads suffixes from `at` to `end`; false if anything else is there. */
static bool read_suffixes(const char *name, size_t at, size_t end, struct name_parts *parts)
{
	struct name_parts found = {at, at, false, name + end};
	/* A bare number tells statics apart too, but not after a name like `f._omp_fn`. */
	bool in_tag = true, needs_word = memchr(name, '.', at) && !starts_with(name, "_ZN");

	while (at < end) {
		const char *word = name + at + 1;
		size_t length = strcspn(word, ".@");

		if (is_one_of(word, length, clone_words, COUNT_OF(clone_words))) {
			found.is_clone = true;
			in_tag = false;
		} else if (is_one_of(word, length, tag_words, COUNT_OF(tag_words))) {
			in_tag = true;
		} else if (!length || needs_word || strspn(word, "0123456789") != length) {
			return false;
		}
		needs_word = false;
		at += 1 + length;
		if (in_tag && !found.is_clone)
			found.tagged_length = at;
	}
	*parts = found;
	return true;
}

struct name_parts name_split(const char *linkage_name)
{
	size_t length = strlen(linkage_name);

	/* A JIT's names are free text. */
	if (strpbrk(linkage_name, " :"))
		return (struct name_parts){length, length, false, linkage_name + length};
	size_t end = strcspn(linkage_name, "@");
	struct name_parts parts = {end, end, false, linkage_name + end};

	for (size_t at = 1; at < end; at++)
		if (linkage_name[at] == '.' && read_suffixes(linkage_name, at, end, &parts))
			break;
	return parts;
}

static enum mangling mangling_of(const char *stem)
{
	size_t length = strlen(stem);

	if (starts_with(stem, "_R") && isupper((unsigned char)stem[2]))
		return MANGLING_RUST_V0;
	if (!starts_with(stem, "_Z"))
		return MANGLING_NONE;
	if (length <= RUST_HASH_LENGTH)
		return MANGLING_CXX;
	const char *hash = stem + length - RUST_HASH_LENGTH;

	return starts_with(hash, "17h") && strspn(hash + 3, "0123456789abcdef") == 16 &&
			       ends_with(hash, "E")
		       ? MANGLING_RUST_LEGACY
		       : MANGLING_CXX;
}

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

struct spelling name_spell(struct pool *pool, const char *linkage_name)
{
	struct name_parts parts = name_split(linkage_name);
	const char *stem = pool_strndup(pool, linkage_name, parts.stem_length);
	struct spelling spelling = {stem, stem, stem, mangling_of(stem)};

	if (spelling.mangling != MANGLING_NONE)
		spelling.name = spelling.signature = demangle_name(pool, stem);
	if (spelling.mangling == MANGLING_CXX)
		spelling.signature = cxx_signature(pool, stem, spelling.name);
	if (spelling.mangling == MANGLING_RUST_V0)
		spelling.signature = text_replace(pool, spelling.name, "::<", "<");
	if (*parts.version) {
		spelling.name = pool_printf(pool, "%s%s", spelling.name, parts.version);
		/* `f@@V2` is f itself, while `f@V1` and `f@plt` are other code. */
		if (!starts_with(parts.version, "@@"))
			spelling.signature =
				pool_printf(pool, "%s%s", spelling.signature, parts.version);
	}
	return spelling;
}

const char *symbol_unit(const struct symbol *symbol)
{
	const char *unit = symbol->unit ? base_name(symbol->unit) : "";

	/* LTO and rustc make up names for their units, which change from build to build. */
	if (!*unit || *unit == '<' || ends_with(unit, ".o") || strstr(unit, "-cgu."))
		return NULL;
	return unit;
}

static uint64_t family_key(const char *linkage_name)
{
	struct name_parts parts = name_split(linkage_name);

	return hash_bytes(linkage_name, parts.stem_length,
			  *parts.version && !starts_with(parts.version, "@@"));
}

struct families *families_create(struct pool *pool, struct binary *binary)
{
	struct families families = {binary, namesakes_create(pool, binary, family_key)};

	return pool_copy(pool, &families, sizeof(families));
}

/* How well `other` fits as what `symbol` is, or was cloned from. 0 if not at all. */
static int kinship(const struct symbol *symbol, const struct symbol *other)
{
	struct name_parts own = name_split(symbol->linkage_name);
	struct name_parts parts = name_split(other->linkage_name);

	if (parts.is_clone)
		return 0;
	if (own.is_clone && own.tagged_length > own.stem_length &&
	    own.tagged_length == parts.tagged_length &&
	    memcmp(symbol->linkage_name, other->linkage_name, own.tagged_length) == 0)
		return 3;
	if (same_text(symbol_unit(symbol), symbol_unit(other)))
		return 2;
	/* The clones of a global function are local. */
	return symbol_unit(other) ? 0 : 1;
}

struct relative {
	uint32_t symbol;
	int kinship;
	bool alone;
};

static struct relative nearest_relative(const struct families *families, uint32_t index)
{
	const struct symbol *symbol = binary_symbol(families->binary, index);
	uint32_t other = namesakes_first(families->by_stem, symbol->linkage_name);
	struct relative nearest = {0};

	for (size_t seen = 0; other != NO_ID && seen < MAX_FAMILY_SEARCH;
	     other = families->by_stem->next[other], seen++) {
		int fit = other == index ? 0
					 : kinship(symbol, binary_symbol(families->binary, other));

		if (fit && fit >= nearest.kinship)
			nearest = (struct relative){other, fit, fit > nearest.kinship};
	}
	return nearest;
}

uint32_t families_original(const struct families *families, uint32_t symbol)
{
	if (!name_split(binary_symbol(families->binary, symbol)->linkage_name).is_clone)
		return symbol;
	struct relative nearest = nearest_relative(families, symbol);

	return nearest.alone ? nearest.symbol : symbol;
}

bool families_has_twin(const struct families *families, uint32_t symbol)
{
	return nearest_relative(families, symbol).kinship >= 2;
}
