/* How alike two lines are, by the pairs of neighbouring characters that they share. */
#pragma once

#include "source/text.h"

/* White space is left out. */
struct line_shape {
	const uint16_t *pairs; /* sorted */
	uint32_t count;
};

struct line_shape line_shape_of(struct pool *pool, struct source_line line);
/* From 0 to 100, and 0 if it is below `least`. A blank line is like no other. */
uint32_t line_likeness(const struct line_shape *a, const struct line_shape *b, uint32_t least);
