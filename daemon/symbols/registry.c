#include "symbols/registry.h"

#include <pthread.h>

#include "symbols/elf/file_copy.h"
#include "symbols/registry_entry.h"

/* Nothing allocates under this lock: an allocation can evict a profile, and so come back here. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, registry_entry) entries;
static _Atomic uint64_t epoch;

/* Takes a reference to the entry with this key, or else to `fresh`, which it adds. */
static struct registry_entry *find_or_add(const struct registry_key *key,
					  struct registry_entry *fresh)
{
	pthread_mutex_lock(&lock);
	struct registry_entry *entry = LIST_FIRST(&entries);

	while (entry && (entry->retired || memcmp(&entry->key, key, sizeof(*key)) != 0))
		entry = LIST_NEXT(entry, link);
	if (!entry && fresh) {
		entry = fresh;
		pool_adopt(NULL, entry->pool);
		LIST_INSERT_HEAD(&entries, entry, link);
		epoch += key->kind == REGISTRY_BINARY;
	}
	if (entry)
		entry->references++;
	pthread_mutex_unlock(&lock);
	return entry;
}

static void release(void *object)
{
	struct registry_entry *entry = object;

	pthread_mutex_lock(&lock);
	bool last = --entry->references == 0;

	if (last)
		LIST_REMOVE(entry, link);
	pthread_mutex_unlock(&lock);
	if (last)
		pool_destroy(entry->pool);
}

static void *hand_over(struct pool *holder, void *object)
{
	if (object)
		pool_defer(holder, release, object);
	return object;
}

void *registry_get(struct pool *holder, const struct registry_key *key, size_t size,
		   bool (*build)(void *object, void *context), void *context)
{
	struct registry_entry *entry = find_or_add(key, NULL);

	if (!entry) {
		struct pool *pool = pool_create(holder);
		struct registry_entry *fresh = pool_array(pool, 1, size);

		fresh->pool = pool;
		fresh->key = *key;
		if (build(fresh, context))
			entry = find_or_add(key, fresh);
		if (entry != fresh)
			pool_destroy(pool);
	}
	return hand_over(holder, entry);
}

void *registry_best(struct pool *holder, enum registry_kind kind,
		    uint64_t (*score)(void *object, const void *context), const void *context)
{
	struct registry_entry *best = NULL;
	uint64_t best_score = 0;

	pthread_mutex_lock(&lock);
	for (struct registry_entry *at = LIST_FIRST(&entries); at; at = LIST_NEXT(at, link)) {
		uint64_t points = at->key.kind == kind && !at->retired ? score(at, context) : 0;

		if (points > best_score) {
			best = at;
			best_score = points;
		}
	}
	if (best)
		best->references++;
	pthread_mutex_unlock(&lock);
	return hand_over(holder, best);
}

void *registry_hold(struct pool *holder, void *object)
{
	struct registry_entry *entry = object;

	if (!entry)
		return NULL;
	pthread_mutex_lock(&lock);
	entry->references++;
	pthread_mutex_unlock(&lock);
	return hand_over(holder, entry);
}

void registry_retire(void *object)
{
	struct registry_entry *entry = object;

	pthread_mutex_lock(&lock);
	entry->retired = true;
	pthread_mutex_unlock(&lock);
}

uint64_t registry_epoch(void)
{
	return epoch;
}

struct registry_usage registry_usage(void)
{
	struct registry_usage usage = {.copied_bytes = file_copy_total_bytes()};

	pthread_mutex_lock(&lock);
	for (struct registry_entry *at = LIST_FIRST(&entries); at; at = LIST_NEXT(at, link)) {
		usage.binaries += at->key.kind == REGISTRY_BINARY;
		usage.bytes += pool_bytes(at->pool);
	}
	pthread_mutex_unlock(&lock);
	return usage;
}
