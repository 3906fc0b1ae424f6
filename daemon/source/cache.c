#include "source/cache.h"

#include <sys/queue.h>

#include "base/budget.h"
#include "base/hash.h"
#include "base/lock.h"

enum {
	MAX_BYTES = 256 << 20,
	MAX_ENTRIES = 16384,
	BUCKETS = 4096,
};

struct cached_value {
	struct shared shared; /* first */
	const void *value;
	size_t bytes;
	/* While it is in the cache. */
	struct hold by_cache;
	struct cache_key key;
	LIST_ENTRY(cached_value) in_bucket;
	TAILQ_ENTRY(cached_value) by_use;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(bucket, cached_value) buckets[BUCKETS];
static TAILQ_HEAD(, cached_value) oldest_first = TAILQ_HEAD_INITIALIZER(oldest_first);
static atomic_size_t total_bytes, total_entries;
static atomic_size_t live_bytes; /* in the cache or not */

static struct bucket *bucket_of(const struct cache_key *key)
{
	return &buckets[hash_bytes(key, sizeof(*key), 0) % BUCKETS];
}

static struct cached_value *entry_of(const struct cache_key *key)
{
	struct cached_value *entry = LIST_FIRST(bucket_of(key));

	while (entry && memcmp(&entry->key, key, sizeof(*key)) != 0)
		entry = LIST_NEXT(entry, in_bucket);
	return entry;
}

/* Returns the hold that the cache had, to be released after the lock. */
static struct hold remove_entry(struct cached_value *entry)
{
	if (!entry)
		return (struct hold){0};
	LIST_REMOVE(entry, in_bucket);
	TAILQ_REMOVE(&oldest_first, entry, by_use);
	total_bytes -= entry->bytes;
	total_entries--;
	return (struct hold){TAKE(entry->by_cache.shared)};
}

static bool drop_oldest(bool even_if_held)
{
	short_lock(&lock);
	struct cached_value *entry = TAILQ_FIRST(&oldest_first);

	while (entry && entry->shared.hold_count > 1 && !even_if_held)
		entry = TAILQ_NEXT(entry, by_use);
	struct hold dropped = remove_entry(entry);

	short_unlock(&lock);
	hold_release(&dropped);
	return entry != NULL;
}

bool source_cache_reclaim(void)
{
	return drop_oldest(false);
}

size_t source_cache_bytes(void)
{
	return live_bytes;
}

const void *source_cache_find(struct pool *holder, const struct cache_key *key)
{
	struct hold hold = {0};

	short_lock(&lock);
	struct cached_value *entry = entry_of(key);

	if (entry) {
		hold = hold_take(&entry->shared);
		TAILQ_REMOVE(&oldest_first, entry, by_use);
		TAILQ_INSERT_TAIL(&oldest_first, entry, by_use);
	}
	short_unlock(&lock);
	hold_give(holder, &hold);
	return entry ? entry->value : NULL;
}

static size_t room(void)
{
	return LESSER(MAX_BYTES, budget_limit() / 4);
}

bool source_cache_has_room(struct pool *contents)
{
	return pool_bytes(contents) <= room() / 2;
}

void source_cache_drop(const struct cache_key *key)
{
	short_lock(&lock);
	struct hold dropped = remove_entry(entry_of(key));

	short_unlock(&lock);
	hold_release(&dropped);
}

void source_cache_put(const struct cache_key *key, struct shared *shared)
{
	struct cached_value *entry = (struct cached_value *)shared;
	struct bucket *bucket = bucket_of(key);

	entry->key = *key;
	entry->by_cache = hold_take(&entry->shared);

	short_lock(&lock);
	struct hold replaced = remove_entry(entry_of(key));

	LIST_INSERT_HEAD(bucket, entry, in_bucket);
	TAILQ_INSERT_TAIL(&oldest_first, entry, by_use);
	total_bytes += entry->bytes;
	total_entries++;
	short_unlock(&lock);

	hold_release(&replaced);
	while ((total_bytes > room() || total_entries > MAX_ENTRIES) && drop_oldest(true))
		continue;
}

static void note_freed(struct shared *shared)
{
	live_bytes -= ((struct cached_value *)shared)->bytes;
}

struct shared *source_cache_share(struct pool *holder, struct pool *contents, const void *value)
{
	struct cached_value *entry = pool_new(contents, struct cached_value);
	struct hold hold = shared_init(&entry->shared, contents, note_freed);

	entry->value = value;
	entry->bytes = pool_bytes(contents);
	live_bytes += entry->bytes;
	hold_give(holder, &hold);
	return &entry->shared;
}
