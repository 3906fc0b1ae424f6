#include "symbols/namesakes.h"

#include "base/hash.h"
#include "base/job.h"
#include "symbols/linkage_name.h"

/* Both the names and the table are read at random. */
enum {
	PREFETCH_DISTANCE = 12
};

struct namesakes *namesakes_create(struct pool *pool, struct binary *binary, namesake_key *key_of)
{
	SCRATCH_POOL(scratch, pool);
	struct namesakes *namesakes = pool_new(pool, struct namesakes);
	uint32_t count = binary_symbol_count(binary);
	uint64_t *keys = pool_new_array(scratch, uint64_t, count);

	*namesakes = (struct namesakes){{.pool = pool}, pool_ids(pool, count)};
	for (uint32_t symbol = 0; symbol < count; symbol++) {
		const char *ahead =
			binary_symbol(binary, LESSER(symbol + PREFETCH_DISTANCE, count - 1))
				->linkage_name;

		job_poll_at(symbol);
		__builtin_prefetch(ahead);
		__builtin_prefetch(ahead + 64);
		keys[symbol] = key_of(scratch, binary_symbol(binary, symbol)->linkage_name);
	}
	idmap_reserve(&namesakes->first, count);
	for (uint32_t symbol = count; symbol-- > 0;) {
		idmap_prefetch(&namesakes->first, keys[symbol - LESSER(symbol, PREFETCH_DISTANCE)]);
		namesakes->next[symbol] = idmap_get(&namesakes->first, keys[symbol]);
		idmap_put(&namesakes->first, keys[symbol], symbol);
	}
	return namesakes;
}

static uint64_t hash_stem(UNUSED struct pool *scratch, const char *linkage_name)
{
	return hash_bytes(linkage_name, name_stable_length(linkage_name), 0);
}

static void *create_by_stem(struct binary *binary, struct pool *pool)
{
	return namesakes_create(pool, binary, hash_stem);
}

const struct namesakes *namesakes_by_stem(struct binary *binary)
{
	return binary_part(binary, BINARY_PART_STEMS, create_by_stem);
}

uint32_t namesakes_first(const struct namesakes *namesakes, const char *linkage_name)
{
	return idmap_get(&namesakes->first, hash_stem(NULL, linkage_name));
}
