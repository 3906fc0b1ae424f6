#include "symbols/dwarf/range_map.h"

/* Every address at which a range starts or ends, once. */
static size_t list_borders(const range_vec *ranges, uint64_t *borders)
{
	size_t count = 0;

	vec_each (range, ranges) {
		borders[count++] = range->start;
		borders[count++] = range->end;
	}
	return sort_distinct(borders, count);
}

/* Follows `skips` to a piece that has no owner yet, and shortens the way for the next time. */
static size_t next_free_piece(size_t *skips, size_t piece)
{
	while (skips[piece]) {
		size_t next = piece + skips[piece];

		skips[piece] += skips[next];
		piece = next;
	}
	return piece;
}

struct range_map range_map_build(struct pool *pool, const range_vec *ranges,
				 enum range_precedence precedence)
{
	if (!ranges->count)
		return (struct range_map){0};
	SCRATCH_POOL(scratch, pool);
	uint64_t *borders = pool_new_array(scratch, uint64_t, 2 * ranges->count);
	size_t count = list_borders(ranges, borders);
	size_t *skips = pool_new_array(scratch, size_t, count);
	uint32_t *ids = pool_ids(pool, count);

	for (size_t i = 0; i < ranges->count; i++) {
		const struct range *range =
			&ranges->items[precedence == FIRST_RANGE_WINS ? i : ranges->count - 1 - i];
		size_t piece = count_up_to(borders, count, range->start) - 1;

		while (borders[piece = next_free_piece(skips, piece)] < range->end) {
			ids[piece] = range->id;
			skips[piece] = 1;
		}
	}
	return (struct range_map){pool_copy(pool, borders, count * sizeof(*borders)), ids, count};
}

uint32_t range_map_get(const struct range_map *map, uint64_t address)
{
	size_t below = count_up_to(map->starts, map->count, address);

	return below ? map->ids[below - 1] : NO_ID;
}
