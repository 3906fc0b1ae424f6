/* Which branches of a C text's #if directives the compiler left out. */
#pragma once

#include "source/syntax/items.h"

/* What the debug information shows of a text. */
struct compiled_lines {
	const bool
		*has_mark; /* by line: it has code, or declares a name; NULL if nothing is known */
	bool is_complete;  /* no other unit can have compiled more of the text */
};

/* By line, whether it is known to have been left out. What cannot be told counts as compiled. */
const bool *conditionals_skipped_lines(struct pool *pool, const struct source_items *items,
				       struct compiled_lines compiled);
/* Whether the line is an #if, an #else, an #endif or one of their like. */
bool conditionals_is_directive(const struct source_items *items, uint32_t line);
