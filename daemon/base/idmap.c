#include "base/idmap.h"

#include <sys/random.h>

enum {
	LEAST_CAPACITY = 16
};

uint64_t idmap_seed;

__attribute__((constructor)) static void choose_seed(void)
{
	if (getrandom(&idmap_seed, sizeof(idmap_seed), GRND_NONBLOCK) < 0)
		idmap_seed = (uintptr_t)&idmap_seed;
}

static void resize(struct idmap *map, size_t capacity)
{
	struct idmap grown = *map;

	grown.capacity = capacity;
	grown.slots = pool_resize(map->pool, NULL, 0, grown.capacity, sizeof(*grown.slots));
	memset(grown.slots, 0xff, grown.capacity * sizeof(*grown.slots));
	for (size_t i = 0; i < map->capacity; i++)
		if (map->slots[i].id != NO_ID)
			*idmap_probe(&grown, map->slots[i].key) = map->slots[i];
	idmap_release(map);
	*map = grown;
}

void idmap_grow(struct idmap *map)
{
	resize(map, map->capacity ? map->capacity * 2 : LEAST_CAPACITY);
}

void idmap_reserve(struct idmap *map, size_t count)
{
	size_t capacity = LEAST_CAPACITY;

	while (capacity < 2 * count)
		capacity *= 2;
	if (capacity > map->capacity)
		resize(map, capacity);
}

void idmap_clear(struct idmap *map)
{
	if (map->count)
		memset(map->slots, 0xff, map->capacity * sizeof(*map->slots));
	map->count = 0;
}

void idmap_release(struct idmap *map)
{
	pool_resize(map->pool, map->slots, map->capacity, 0, sizeof(*map->slots));
	*map = (struct idmap){.pool = map->pool};
}
