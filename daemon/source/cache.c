#include "source/cache.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "base/budget.h"
#include "base/hash.h"

enum {
	MAX_BYTES = 256 << 20,
	MAX_ENTRIES = 16384,
	BUCKETS = 4096,
};

struct shared {
	atomic_size_t owners;
	struct pool *contents;
	const void *value;
	size_t bytes;
	/* While it is in the cache, which is then an owner. */
	struct cache_key key;
	LIST_ENTRY(shared) in_bucket;
	TAILQ_ENTRY(shared) by_use;
};

/* The budget's reclaim takes this lock, so nothing allocates under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(bucket, shared) buckets[BUCKETS];
static TAILQ_HEAD(, shared) oldest_first = TAILQ_HEAD_INITIALIZER(oldest_first);
static atomic_size_t total_bytes, total_entries;
static atomic_size_t live_bytes; /* in the cache or not */

static void release(void *argument)
{
	struct shared *shared = argument;

	if (!shared || --shared->owners > 0)
		return;
	live_bytes -= shared->bytes;
	pool_destroy(shared->contents);
}

void shared_hold(struct pool *holder, struct shared *shared)
{
	shared->owners++;
	pool_defer(holder, release, shared);
}

struct shared *shared_create(struct pool *holder, struct pool *contents, const void *value)
{
	struct shared *shared = pool_new(contents, struct shared);

	shared->contents = contents;
	shared->value = value;
	shared->bytes = pool_bytes(contents);
	live_bytes += shared->bytes;
	pool_adopt(NULL, contents);
	shared_hold(holder, shared);
	return shared;
}

static struct bucket *bucket_of(const struct cache_key *key)
{
	return &buckets[hash_bytes(key, sizeof(*key), 0) % BUCKETS];
}

static struct shared *entry_of(const struct cache_key *key)
{
	struct shared *entry = LIST_FIRST(bucket_of(key));

	while (entry && memcmp(&entry->key, key, sizeof(*key)) != 0)
		entry = LIST_NEXT(entry, in_bucket);
	return entry;
}

static void remove_entry(struct shared *entry)
{
	if (!entry)
		return;
	LIST_REMOVE(entry, in_bucket);
	TAILQ_REMOVE(&oldest_first, entry, by_use);
	total_bytes -= entry->bytes;
	total_entries--;
}

static bool drop_oldest(bool even_if_held)
{
	pthread_mutex_lock(&lock);
	struct shared *entry = TAILQ_FIRST(&oldest_first);

	while (entry && entry->owners > 1 && !even_if_held)
		entry = TAILQ_NEXT(entry, by_use);
	remove_entry(entry);
	pthread_mutex_unlock(&lock);

	bool dropped = entry != NULL;

	release(entry);
	return dropped;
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
	pthread_mutex_lock(&lock);
	struct shared *entry = entry_of(key);

	if (entry) {
		entry->owners++;
		TAILQ_REMOVE(&oldest_first, entry, by_use);
		TAILQ_INSERT_TAIL(&oldest_first, entry, by_use);
	}
	pthread_mutex_unlock(&lock);
	if (!entry)
		return NULL;
	pool_defer(holder, release, entry);
	return entry->value;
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
	pthread_mutex_lock(&lock);
	struct shared *entry = entry_of(key);

	remove_entry(entry);
	pthread_mutex_unlock(&lock);
	release(entry);
}

void source_cache_put(const struct cache_key *key, struct shared *shared)
{
	shared->key = *key;
	shared->owners++;

	pthread_mutex_lock(&lock);
	struct shared *replaced = entry_of(key);
	struct bucket *bucket = bucket_of(key);

	remove_entry(replaced);
	LIST_INSERT_HEAD(bucket, shared, in_bucket);
	TAILQ_INSERT_TAIL(&oldest_first, shared, by_use);
	total_bytes += shared->bytes;
	total_entries++;
	pthread_mutex_unlock(&lock);

	release(replaced);
	while ((total_bytes > room() || total_entries > MAX_ENTRIES) && drop_oldest(true))
		continue;
}
