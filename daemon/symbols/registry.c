#include "symbols/registry.h"

#include "base/lock.h"
#include "symbols/elf/file_copy.h"
#include "symbols/registry_entry.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, registry_entry) entries;
static _Atomic uint64_t epoch;

static void forget(struct shared *shared)
{
	short_lock(&lock);
	LIST_REMOVE((struct registry_entry *)shared, link);
	short_unlock(&lock);
}

/* Holds the entry with this key, or else `fresh`, which it adds. */
static struct hold find_or_add(const struct registry_key *key, struct registry_entry *fresh)
{
	struct hold hold = {0};

	short_lock(&lock);
	for (struct registry_entry *at = LIST_FIRST(&entries); at && !hold.shared;
	     at = LIST_NEXT(at, link))
		if (!at->retired && memcmp(&at->key, key, sizeof(*key)) == 0)
			hold = hold_take(&at->shared);
	if (!hold.shared && fresh) {
		hold = shared_init(&fresh->shared, fresh->pool, forget);
		LIST_INSERT_HEAD(&entries, fresh, link);
		epoch += key->kind == REGISTRY_BINARY;
	}
	short_unlock(&lock);
	return hold;
}

static void *hand_over(struct pool *holder, struct hold hold)
{
	void *object = hold.shared;

	hold_give(holder, &hold);
	return object;
}

void *registry_get(struct pool *holder, const struct registry_key *key, size_t size,
		   bool (*build)(void *object, void *context), void *context)
{
	struct hold hold = find_or_add(key, NULL);

	if (!hold.shared) {
		struct pool *pool = pool_create(holder);
		struct registry_entry *fresh = pool_array(pool, 1, size);

		fresh->pool = pool;
		fresh->key = *key;
		if (build(fresh, context))
			hold = find_or_add(key, fresh);
		if (hold.shared != &fresh->shared)
			pool_destroy(pool);
	}
	return hand_over(holder, hold);
}

static struct registry_entry *best_entry(enum registry_kind kind,
					 uint64_t (*score)(void *object, const void *context),
					 const void *context)
{
	struct registry_entry *best = NULL;
	uint64_t best_score = 0;

	for (struct registry_entry *at = LIST_FIRST(&entries); at; at = LIST_NEXT(at, link)) {
		bool counts = at->key.kind == kind && !at->retired && at->shared.hold_count;
		uint64_t points = counts ? score(at, context) : 0;

		if (points > best_score) {
			best = at;
			best_score = points;
		}
	}
	return best;
}

void *registry_best(struct pool *holder, enum registry_kind kind,
		    uint64_t (*score)(void *object, const void *context), const void *context)
{
	struct hold hold = {0};

	short_lock(&lock);
	/* The best may lose its last holder while the others are scored. */
	for (struct registry_entry *best;
	     !hold.shared && (best = best_entry(kind, score, context));)
		hold = hold_take(&best->shared);
	short_unlock(&lock);
	return hand_over(holder, hold);
}

void *registry_hold(struct pool *holder, void *object)
{
	if (object)
		shared_hold(holder, object);
	return object;
}

void registry_retire(void *object)
{
	struct registry_entry *entry = object;

	short_lock(&lock);
	entry->retired = true;
	short_unlock(&lock);
}

uint64_t registry_epoch(void)
{
	return epoch;
}

struct registry_usage registry_usage(void)
{
	struct registry_usage usage = {.copied_bytes = file_copy_total_bytes()};

	short_lock(&lock);
	for (struct registry_entry *at = LIST_FIRST(&entries); at; at = LIST_NEXT(at, link)) {
		usage.binaries += at->key.kind == REGISTRY_BINARY;
		usage.bytes += pool_bytes(at->pool);
	}
	short_unlock(&lock);
	return usage;
}
