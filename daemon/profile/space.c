#include "profile/space.h"

#include "base/job.h"
#include "base/sorted.h"

/* The leaf for the addresses from an edge up to the next. Node n has the children 2n and 2n + 1. */
static size_t leaf_at(const struct space *space, uint64_t address)
{
	size_t count = space->edges.count;

	return count + count_up_to(space->edges.items, count, address) - 1;
}

static void collect_edges(struct space *space, struct pool *pool)
{
	vec_set_capacity(pool, &space->edges, 2 * space->maps.count);
	vec_each (map, &space->maps) {
		vec_push(pool, &space->edges, map->start);
		vec_push(pool, &space->edges, map->end);
	}
	space->edges.count = sort_distinct(space->edges.items, space->edges.count);
}

/* Counts while there are no lists yet, and then fills each from its end. */
static void enlist(struct space *space, size_t node, uint32_t map)
{
	if (space->lists)
		space->lists[--space->list_starts[node]] = map;
	else
		space->list_starts[node]++;
}

static void enlist_maps(struct space *space)
{
	for (uint32_t map = (uint32_t)space->maps.count; map-- > 0;) {
		size_t low = leaf_at(space, space->maps.items[map].start);
		size_t high = leaf_at(space, space->maps.items[map].end);

		job_poll_at(map + 1U);
		for (; low < high; low /= 2, high /= 2) {
			if (low % 2)
				enlist(space, low++, map);
			if (high % 2)
				enlist(space, --high, map);
		}
	}
}

void space_seal(struct space *space, struct pool *pool)
{
	if (!space->maps.count)
		return;
	collect_edges(space, pool);

	size_t nodes = 2 * space->edges.count;

	space->list_starts = pool_new_array(pool, uint32_t, nodes + 1);
	enlist_maps(space);
	for (size_t node = 1; node <= nodes; node++)
		space->list_starts[node] += space->list_starts[node - 1];
	space->lists = pool_new_array(pool, uint32_t, space->list_starts[nodes]);
	enlist_maps(space);
}

const struct map *space_find(const struct space *space, uint64_t address, uint32_t moment,
			     struct span *span)
{
	const struct map *maps = space->maps.items, *latest = NULL;

	if (!space->edges.count || address < space->edges.items[0])
		return NULL;
	for (size_t node = leaf_at(space, address); node; node /= 2) {
		uint32_t first = space->list_starts[node], end = space->list_starts[node + 1];
		uint32_t low = first, high = end;

		while (low < high) {
			uint32_t middle = low + (high - low) / 2;

			if (maps[space->lists[middle]].since <= moment)
				low = middle + 1;
			else
				high = middle;
		}
		if (low < end)
			span->until = LESSER(span->until, maps[space->lists[low]].since);
		if (low > first && (!latest || &maps[space->lists[low - 1]] > latest))
			latest = &maps[space->lists[low - 1]];
	}
	if (latest)
		span->from = GREATER(span->from, latest->since);
	return latest;
}
