/* What a symbol table alone says of functions: how each is spelled, and whose clone it is. */
#pragma once

#include "symbols/linkage_name.h"
#include "symbols/namesakes.h"

/* A function's texts, as far as its linkage name gives them. */
struct spelling {
	const char *stem, *name, *signature;
	enum mangling mangling;
};

struct spelling name_spell(struct pool *pool, const char *linkage_name);
/* As name_spell(), but Go's `main.cold` is a function of its own, and no part of `main`. */
struct spelling name_spell_in(struct pool *pool, const struct binary *binary,
			      const char *linkage_name);
/* The same for a symbol, whose name the binary then has demangled for all who ask later. */
struct spelling symbol_spell(struct pool *pool, struct binary *binary, uint32_t symbol);
/* Whether the symbol is a clone or a part of a function. */
bool symbol_is_clone(const struct binary *binary, const struct symbol *symbol);
char *text_replace(struct pool *pool, const char *text, const char *old, const char *replacement);

/* Whether two linkage names differ at most in suffixes, or in the default version. */
bool names_have_one_stem(const char *a, const char *b);
/* For a clone, the symbol that it was cloned from, if just one fits. Otherwise `symbol`. */
uint32_t symbol_original(struct binary *binary, uint32_t symbol);
/* Whether another symbol, not a clone either, has the same stem and comes from the same unit. */
bool symbol_has_twin(struct binary *binary, uint32_t symbol);
/* The base name of the file that the symbol is local to; NULL if it is global or none is known. */
const char *symbol_unit(const struct symbol *symbol);
