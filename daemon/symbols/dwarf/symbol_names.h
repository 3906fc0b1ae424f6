/* What symbols alone say of functions: clone suffixes, versions, and whose clone a symbol is. */
#pragma once

#include "symbols/namesakes.h"

struct name_parts {
	size_t stem_length; /* without suffixes and version */
	/* Up to the end of the last suffix that tells statics apart, as `.lto_priv.1` does. */
	size_t tagged_length;
	bool is_clone;	     /* it has a suffix of the other kind, such as `.cold` */
	const char *version; /* `@plt`, `@@GLIBC_2.17`, or empty */
};

struct name_parts name_split(const char *linkage_name);

enum mangling {
	MANGLING_NONE,
	MANGLING_CXX,
	MANGLING_RUST_LEGACY,
	MANGLING_RUST_V0,
};

/* A function's texts, as far as its linkage name gives them. */
struct spelling {
	const char *stem, *name, *signature;
	enum mangling mangling;
};

struct spelling name_spell(struct pool *pool, const char *linkage_name);
char *text_replace(struct pool *pool, const char *text, const char *old, const char *replacement);

/* The symbols of a binary, grouped by stem. */
struct families {
	struct binary *binary;
	const struct namesakes *by_stem;
};

struct families *families_create(struct pool *pool, struct binary *binary);
/* For a clone, the symbol that it was cloned from, if just one fits. Otherwise `symbol`. */
uint32_t families_original(const struct families *families, uint32_t symbol);
/* Whether another symbol, not a clone either, has the same stem and comes from the same unit. */
bool families_has_twin(const struct families *families, uint32_t symbol);
/* The base name of the file that the symbol is local to; NULL if it is global or none is known. */
const char *symbol_unit(const struct symbol *symbol);
