#include "store/store.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>

#include "base/guard.h"
#include "store/content.h"
#include "store/entry.h"
#include "store/inventory.h"

const char *store_key(struct pool *pool, const char *kind, const char *format, ...)
{
	char text[2 * PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return pool_printf(pool, "%s.%s", kind, content_hash_of(text, strlen(text)).text);
}

struct store_entry store_read(struct pool *pool, const char *key)
{
	struct stored_entry stored;

	if (!store_folder() || !entry_read(pool, key, &stored))
		return (struct store_entry){0};
	store_note_use(store_path(pool, STORE_ENTRIES, key));
	return stored.entry;
}

const char *store_entry_path(struct pool *pool, const char *key)
{
	return store_folder() ? store_path(pool, STORE_ENTRIES, key) : NULL;
}

const struct store_item *store_item_named(const struct store_entry *entry, const char *name)
{
	vec_each (item, &entry->items)
		if (same_text(item->name, name))
			return item;
	return NULL;
}

struct entry_writing {
	struct pool *pool;
	const char *key;
	struct store_entry *entry;
	store_merge *merge;
};

/* So that one entry never pushes out all the others. */
static struct error *check_size(const struct store_entry *entry)
{
	uint64_t bytes = 0;

	vec_each (item, &entry->items)
		bytes += item->is_reference ? 0 : store_space_for(item->size);
	if (bytes <= store_limit() / 2)
		return NULL;
	return error_new(ERROR_IO, "its %" PRIu64 " KiB are over half of PERFQ_MAX_STORE",
			 bytes >> 10);
}

/* Contents go before their entry, so that a kill leaves no entry without its bytes. */
static struct error *write_files(struct store_lock *lock, const struct entry_writing *writing)
{
	struct store_entry present = store_read(lock->pool, writing->key);

	if (writing->merge && !writing->merge(lock->pool, &present, writing->entry))
		return NULL;
	TRY(check_size(writing->entry));
	vec_each (item, &writing->entry->items)
		if (item->input.bytes || item->input.read)
			TRY(content_put(lock, item));
	TRY(entry_write(lock, writing->key, writing->entry));
	store_note_use(store_path(lock->pool, STORE_ENTRIES, writing->key));
	return NULL;
}

static struct error *write_and_trim(void *argument)
{
	struct entry_writing *writing = argument;
	struct store_lock lock;

	writing->pool = pool_create(NULL);
	TRY(store_lock_take(writing->pool, &lock));
	TRY(write_files(&lock, writing));
	return inventory_settle(&lock);
}

/* It has a pool and a guard of its own, so that the lock goes at once whatever happens. */
void store_write(const char *key, struct store_entry entry, store_merge *merge)
{
	struct entry_writing writing = {NULL, key, &entry, merge};
	struct error *error = store_folder() ? guard_run(write_and_trim, &writing) : NULL;

	pool_destroy(writing.pool);
	if (!error)
		return;
	if (error->kind == ERROR_CANCELLED || error_is_shortage(error))
		guard_raise(error);
	store_complain(error_new(error->kind,
				 "the store cannot keep the %.*s of %s for use after a restart: "
				 "%s; fix that, or set PERFQ_STORE to another folder or to none",
				 (int)strcspn(key, "."), key, entry.title, error->message));
	error_free(error);
}

struct error *store_clear(struct pool *pool)
{
	struct store_lock lock;

	if (!store_folder())
		return NULL;
	SCRATCH_POOL(scratch, pool);

	TRY(store_lock_take(scratch, &lock));
	return inventory_clear(&lock);
}
