/* Finds which of several address ranges, which may nest or overlap, holds an address. */
#pragma once

#include "base/sorted.h"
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
