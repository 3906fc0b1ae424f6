#include "source/diff/likeness.h"

enum {
	MAX_PAIRS = 200
};

struct line_shape line_shape_of(struct pool *pool, struct source_line line)
{
	uint16_t pairs[MAX_PAIRS], pair = 0;
	uint32_t count = 0;

	for (size_t i = 0; i < line.size && count < MAX_PAIRS; i++) {
		if (source_is_space(line.bytes[i]))
			continue;
		uint32_t at = count++;

		pair = (uint16_t)(pair << 8 | (uint8_t)line.bytes[i]);
		for (; at && pairs[at - 1] > pair; at--)
			pairs[at] = pairs[at - 1];
		pairs[at] = pair;
	}
	return (struct line_shape){pool_copy(pool, pairs, count * sizeof(*pairs)), count};
}

uint32_t line_likeness(const struct line_shape *a, const struct line_shape *b, uint32_t least)
{
	uint32_t total = a->count + b->count, common = 0;

	if (!total || 200 * LESSER(a->count, b->count) < least * total)
		return 0;
	for (uint32_t i = 0, j = 0; i < a->count && j < b->count;) {
		uint16_t x = a->pairs[i], y = b->pairs[j];

		common += x == y;
		i += x <= y;
		j += x >= y;
	}
	return 200 * common >= least * total ? 200 * common / total : 0;
}
