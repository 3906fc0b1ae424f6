#include "query/annotate/listing.h"

#include "base/guard.h"
#include "base/idmap.h"
#include "base/job.h"

/* The listings that a binary keeps. */
struct shelf {
	pthread_mutex_t lock;
	struct pool *pool;
	struct idmap by_symbol;
	VEC(const struct code_listing *) listings;
};

static void *create_shelf(UNUSED struct binary *binary, struct pool *pool)
{
	struct shelf *shelf = pool_new(pool, struct shelf);

	pthread_mutex_init(&shelf->lock, NULL);
	shelf->pool = shelf->by_symbol.pool = pool;
	return shelf;
}

static struct code_listing *make(struct pool *pool, struct binary *binary, uint32_t symbol)
{
	SCRATCH_POOL(scratch, pool);
	struct code_listing *listing = pool_new(pool, struct code_listing);
	struct error *error = disassemble_symbol(pool, binary, symbol, &listing->instructions);

	if (error) {
		listing->failure = pool_strdup(pool, error->message);
		listing->instructions.count = 0;
		error_free(error);
		return listing;
	}
	size_t count = listing->instructions.count;
	uint64_t *addresses = pool_new_array(scratch, uint64_t, count);

	for (size_t i = 0; i < count; i++)
		addresses[i] = listing->instructions.items[i].address;
	listing->chains = pool_new_array(pool, struct inline_chain, count);
	functions_locate(binary, addresses, count, listing->chains);
	return listing;
}

const struct code_listing *code_listing_of(struct pool *pool, struct binary *binary,
					   uint32_t symbol)
{
	struct shelf *shelf = binary_part(binary, BINARY_PART_LISTINGS, create_shelf);

	job_lock(&shelf->lock);

	uint32_t id = idmap_get(&shelf->by_symbol, symbol);

	if (id == NO_ID) {
		struct pool *own = pool_create(pool);
		const struct code_listing *made = make(own, binary, symbol);

		vec_reserve(shelf->pool, &shelf->listings, 1);
		id = idmap_get_or_put(&shelf->by_symbol, symbol, (uint32_t)shelf->listings.count);
		shelf->listings.items[shelf->listings.count++] = made;
		pool_adopt(shelf->pool, own);
	}
	const struct code_listing *listing = shelf->listings.items[id];

	guard_unlock(&shelf->lock);
	return listing;
}

uint32_t code_listing_find(const struct code_listing *listing, uint64_t address)
{
	size_t low = 0, high = listing->instructions.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct instruction *instruction = &listing->instructions.items[middle];

		if (address < instruction->address)
			high = middle;
		else if (address - instruction->address >= instruction->size)
			low = middle + 1;
		else
			return (uint32_t)middle;
	}
	return NO_ID;
}
