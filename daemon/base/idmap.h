/* A hash table from any 64-bit key to an id. Nothing is ever removed. */
#pragma once

#include "base/pool.h"

struct idmap_slot {
	uint64_t key;
	uint32_t id; /* NO_ID in a free slot */
} __attribute__((packed, aligned(4)));

/* Start one as {.pool = pool}. */
struct idmap {
	struct pool *pool;
	struct idmap_slot *slots;
	size_t count, capacity;
};

/* Random, so that no file can choose keys that all land in one slot. */
extern uint64_t idmap_seed;

void idmap_grow(struct idmap *map);
/* Makes room for this many keys in all. */
void idmap_reserve(struct idmap *map, size_t count);
/* Empties the map and keeps its room. */
void idmap_clear(struct idmap *map);
/* Empties the map and gives its memory back. */
void idmap_release(struct idmap *map);

static inline size_t idmap_home(const struct idmap *map, uint64_t key)
{
	key += idmap_seed;
	key = (key ^ key >> 32) * 0x9e3779b97f4a7c15U;
	key = (key ^ key >> 29) * 0xbf58476d1ce4e5b9U;
	return (size_t)(key >> 32) & (map->capacity - 1);
}

static inline struct idmap_slot *idmap_probe(const struct idmap *map, uint64_t key)
{
	size_t at = idmap_home(map, key);

	while (map->slots[at].id != NO_ID && map->slots[at].key != key)
		at = (at + 1) & (map->capacity - 1);
	return &map->slots[at];
}

/* A look-up that comes a little later then need not wait for memory. */
PREFETCHES static inline void idmap_prefetch(const struct idmap *map, uint64_t key)
{
	if (map->count)
		__builtin_prefetch(&map->slots[idmap_home(map, key)]);
}

/* NO_ID if the key is absent. */
static inline uint32_t idmap_get(const struct idmap *map, uint64_t key)
{
	return map->count ? idmap_probe(map, key)->id : NO_ID;
}

/* The key's id, which becomes `id` if it had none. */
static inline uint32_t idmap_get_or_put(struct idmap *map, uint64_t key, uint32_t id)
{
	if (map->count * 8 >= map->capacity * 5)
		idmap_grow(map);
	struct idmap_slot *slot = idmap_probe(map, key);

	if (slot->id == NO_ID) {
		*slot = (struct idmap_slot){key, id};
		map->count++;
	}
	return slot->id;
}

static inline void idmap_put(struct idmap *map, uint64_t key, uint32_t id)
{
	if (idmap_get_or_put(map, key, id) != id)
		idmap_probe(map, key)->id = id;
}
