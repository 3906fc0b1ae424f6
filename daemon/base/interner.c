#include "base/interner.h"

#include "base/hash.h"

/* Keys with equal hashes take the following hashes; `hash` is left at the key's, or a free one. */
static uint32_t search(const struct interner *interner, const void *bytes, size_t size,
		       uint64_t *hash)
{
	for (*hash = hash_bytes(bytes, size, 0);; ++*hash) {
		uint32_t id = idmap_get(&interner->by_hash, *hash);

		if (id == NO_ID)
			return NO_ID;
		const struct interned *key = &interner->keys.items[id];

		if (key->size == size && (size == 0 || memcmp(key->bytes, bytes, size) == 0))
			return id;
	}
}

uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size)
{
	uint64_t hash;

	return search(interner, bytes, size, &hash);
}

uint32_t interner_add(struct interner *interner, const void *bytes, size_t size)
{
	struct pool *pool = interner->by_hash.pool;
	uint64_t hash;
	uint32_t id = search(interner, bytes, size, &hash);

	if (id != NO_ID)
		return id;
	void *copy = pool_array(pool, size + 1, 1);

	if (size)
		memcpy(copy, bytes, size);
	id = (uint32_t)interner->keys.count;
	/* Every allocation comes before the first change, in case one unwinds. */
	vec_reserve(pool, &interner->keys, 1);
	idmap_put(&interner->by_hash, hash, id);
	vec_push(pool, &interner->keys, (struct interned){copy, size});
	return id;
}

struct interner interner_fork(struct pool *pool, const struct interner *original)
{
	struct interner fork = *original;

	fork.by_hash.pool = pool;
	fork.by_hash.slots = pool_copy(pool, fork.by_hash.slots,
				       fork.by_hash.capacity * sizeof(*fork.by_hash.slots));
	vec_unshare(pool, &fork.keys);
	return fork;
}
