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

/* The lines around `span` that are indented by at least `depth`, within its item. */
struct line_span block_around(const struct source_items *items, struct line_span span,
			      uint32_t depth);
/* Whether another arm of a switch or a match begins between two lines. */
bool block_arms_differ(const struct source_items *items, uint32_t one, uint32_t other);
/* The last line of a function's heading. */
uint32_t block_heading_end(const struct source_items *items, const struct source_item *function);

/*
 * The nearby conditions that decide whether, or how often, a line runs: of the branches and loops
 * that it is in, and of the early exits before it.
 */
line_span_vec block_conditions_of(struct pool *pool, const struct source_items *items,
				  uint32_t line);
