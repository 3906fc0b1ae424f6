/* The blocks of a function, told by indentation, which macros that hide braces do not upset. */
#pragma once

#include "source/syntax/items.h"

/* Lines, both included. */
struct line_span {
	uint32_t first, last;
};

typedef VEC(struct line_span) line_span_vec;

uint32_t block_indentation(const struct source_items *items, uint32_t line);
/* Labels and directives stand at the left, whatever block they are in. */
bool block_has_statement_on(const struct source_items *items, uint32_t line);

/*
 * The nearby conditions that decide whether, or how often, a line runs: of the branches and loops
 * that it is in, and of the early exits before it.
 */
line_span_vec block_conditions_of(struct pool *pool, const struct source_items *items,
				  uint32_t line);
