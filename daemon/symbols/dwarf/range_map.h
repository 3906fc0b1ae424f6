/* Finds which of several address ranges, which may nest or overlap, holds an address. */
#pragma once

#include "base/vec.h"

struct range {
	uint64_t start, end;
	uint32_t id;
};

typedef VEC(struct range) range_vec;

/* A zeroed one is empty. */
struct range_map {
	const uint64_t *starts; /* sorted; each piece ends where the next begins */
	const uint32_t *ids;
	size_t count;
};

enum range_precedence {
	FIRST_RANGE_WINS,
	LAST_RANGE_WINS,
};

struct range_map range_map_build(struct pool *pool, const range_vec *ranges,
				 enum range_precedence precedence);
/* NO_ID if no range holds the address. */
uint32_t range_map_get(const struct range_map *map, uint64_t address);

/* How many of the sorted values are at most `value`. */
static inline size_t count_up_to(const uint64_t *sorted, size_t count, uint64_t value)
{
	size_t low = 0;

	while (count) {
		size_t half = count / 2;
		bool above = sorted[low + half] <= value;

		low += above ? count - half : 0;
		count = half;
	}
	return low;
}
