#include "base/idmap.h"

#include <sys/random.h>

uint64_t idmap_seed;

__attribute__((constructor)) static void choose_seed(void)
{
	if (getrandom(&idmap_seed, sizeof(idmap_seed), GRND_NONBLOCK) < 0)
		idmap_seed = (uintptr_t)&idmap_seed;
}

void idmap_grow(struct idmap *map)
{
	struct idmap grown = *map;

	grown.capacity = map->capacity ? map->capacity * 2 : 16;
	grown.slots = pool_resize(map->pool, NULL, 0, grown.capacity, sizeof(*grown.slots));
	memset(grown.slots, 0xff, grown.capacity * sizeof(*grown.slots));
	for (size_t i = 0; i < map->capacity; i++)
		if (map->slots[i].id != NO_ID)
			*idmap_probe(&grown, map->slots[i].key) = map->slots[i];
	idmap_release(map);
	*map = grown;
}

void idmap_release(struct idmap *map)
{
	pool_resize(map->pool, map->slots, map->capacity, 0, sizeof(*map->slots));
	*map = (struct idmap){.pool = map->pool};
}
