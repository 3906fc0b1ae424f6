/*
 * A function's names and identifying key, made before it is looked up among the binary's known
 * functions.
 */
#pragma once

#include "symbols/dwarf/identity.h"

/* What tells functions with one signature apart. Zeros where nothing is needed. */
struct distinction {
	const void *file;
	uint64_t line;
	const void *lambda_file;
	uint64_t lambda_line;
	uint64_t other;
};

struct function_draft {
	struct pool *scratch;
	struct function function;
	const char *key_text; /* NULL if it has no name */
	struct distinction distinction;
};

/* What the debug information says of a function. */
struct debug_entry {
	Dwarf_Die origin;
	/*
	 * `user` is the unit with the copy of the function that is being named, and `home` the unit
	 * with `origin`.
	 */
	struct unit *user, *home;
	enum language language;
	const char *name, *linkage_name; /* either can be NULL */
};

struct function_draft draft_of_entry(struct identities *identities, struct pool *scratch,
				     struct debug_entry *entry);
/*
 * Whether the symbol at an entry's code is that function, if only by an alias. It is not where a
 * compiler or a linker has merged two functions with equal code.
 */
bool entry_has_symbol(struct identities *identities, struct pool *scratch,
		      const struct debug_entry *entry, const char *symbol);
