/* The items of Python, JavaScript and Java, in which definitions nest. */
#pragma once

#include "source/syntax/items.h"

/*
 * These fill `items->list` from `items->lexemes`. An item comes before those inside it. In a
 * script, the first item is a function without a name, which has the statements of the top level.
 */
void python_items_read(struct pool *pool, struct source_items *items);
void brace_items_read(struct pool *pool, struct source_items *items);

/*
 * The line of the function that a runtime calls `Class.method.<locals>.inner` or `<module>`. What
 * has no item of its own, such as a lambda, gets the line of the item around it. 0 if there is
 * none.
 */
uint32_t script_definition_line(const struct source_items *items, const char *qualified_name);

/* For the two readers. Returns the item's id. */
static inline uint32_t script_item_add(struct pool *pool, struct source_items *items,
				       struct source_item item)
{
	vec_push(pool, &items->list, item);
	return (uint32_t)items->list.count - 1;
}

static inline void script_module_add(struct pool *pool, struct source_items *items)
{
	script_item_add(pool, items,
			(struct source_item){.kind = ITEM_FUNCTION,
					     .first = 1,
					     .last = items->lexemes.line_count});
}
