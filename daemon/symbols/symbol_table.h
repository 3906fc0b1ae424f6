/* Makes sorted symbols that do not overlap out of what a file lists, and finds them by address. */
#pragma once

#include "base/vec.h"
#include "symbols/binary.h"

/* In rising order of preference among aliases. */
enum symbol_scope {
	SCOPE_WEAK,
	SCOPE_LOCAL,
	SCOPE_GLOBAL
};

struct listed_symbol {
	struct symbol symbol; /* with no name, it only ends the symbol before it */
	uint64_t limit;	      /* how far it can reach if it has no size; 0 if unknown */
	enum symbol_scope scope;
	bool is_ifunc;
};

typedef VEC(struct listed_symbol) listed_symbol_vec;

struct symbol_table {
	struct symbol *symbols;
	uint32_t count;
};

/*
 * Where several symbols have one address, keeps the one that perf keeps. A symbol with no size
 * reaches to the next. A symbol inside another cuts the outer one in two. `list` is in the file's
 * order, and is used up. Names are not copied.
 */
struct symbol_table symbol_table_of_aliases(struct pool *pool, listed_symbol_vec *list);
/* Where symbols overlap, the later in the list has the address. */
struct symbol_table symbol_table_of_layers(struct pool *pool, listed_symbol_vec *list);
/* NO_ID if no symbol holds the address. */
uint32_t symbol_table_find(const struct symbol_table *table, uint64_t address);
