#include "symbols/namesakes.h"

#include "base/hash.h"
#include "base/job.h"
#include "symbols/linkage_name.h"

struct namesakes *namesakes_create(struct pool *pool, struct binary *binary, namesake_key *key_of)
{
	SCRATCH_POOL(scratch, pool);
	struct namesakes *namesakes = pool_new(pool, struct namesakes);
	uint32_t count = binary_symbol_count(binary);

	*namesakes = (struct namesakes){{.pool = pool}, pool_ids(pool, count)};
	idmap_reserve(&namesakes->first, count);
	for (uint32_t symbol = count; symbol-- > 0;) {
		uint64_t key = key_of(scratch, binary_symbol(binary, symbol)->linkage_name);

		job_poll_at(symbol);
		namesakes->next[symbol] = idmap_get(&namesakes->first, key);
		idmap_put(&namesakes->first, key, symbol);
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
