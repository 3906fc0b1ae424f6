#include "store/inventory.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "base/guard.h"
#include "base/interner.h"
#include "base/job.h"
#include "store/content.h"
#include "store/entry.h"

typedef VEC(const char *) name_vec;

static void close_folder(void *folder)
{
	closedir(folder);
}

/* Only such files are ever removed, whatever else a folder holds or a link leads to. */
static bool is_our_name(const char *name)
{
	const char *dot = strchr(name, '.');

	return content_hash_is_valid(dot ? dot + 1 : name);
}

static name_vec names_in(struct pool *pool, const char *part)
{
	SCRATCH_POOL(scratch, pool);
	const char *path = store_path(scratch, part, "");
	DIR *folder = opendir(path);
	name_vec names = {0};

	/* To take an unreadable list of entries for an empty one would remove all contents. */
	if (!folder && errno != ENOENT && errno != ENOTDIR)
		guard_raise(error_errno(errno, "cannot read %s", path));
	if (!folder)
		return names;
	pool_defer(scratch, close_folder, folder);
	for (const struct dirent *found; (found = readdir(folder));)
		if (is_our_name(found->d_name))
			vec_push(pool, &names, pool_strdup(pool, found->d_name));
	return names;
}

static int newest_first(const void *left, const void *right)
{
	const struct stored_entry *a = left, *b = right;

	return a->used_ns != b->used_ns ? COMPARE(b->used_ns, a->used_ns) : strcmp(a->key, b->key);
}

static bool has_hash(const struct interner *hashes, const char *hash)
{
	return interner_find(hashes, hash, strlen(hash)) != NO_ID;
}

/* The space that the entry takes besides the contents in `counted`. */
static uint64_t space_beyond(const struct stored_entry *stored, const struct interner *counted)
{
	uint64_t bytes = stored->bytes;

	vec_each (item, &stored->entry.items)
		if (!item->is_reference && has_hash(counted, item->hash.text))
			bytes -= store_space_for(item->size);
	return bytes;
}

static void count_contents(const struct stored_entry *stored, struct interner *counted)
{
	vec_each (item, &stored->entry.items)
		if (!item->is_reference)
			interner_keep(counted, item->hash.text);
}

/* Each has only a key, a size and a time. The most recently used come first. */
static struct store_inventory list_cache(struct pool *pool)
{
	struct store_inventory cache = {0};
	name_vec keys = store_folder() ? names_in(pool, STORE_CACHE) : (name_vec){0};

	vec_each (key, &keys) {
		struct stat status;

		if (stat(store_path(pool, STORE_CACHE, *key), &status) != 0 ||
		    !S_ISREG(status.st_mode))
			continue;
		struct file_identity file = file_identity_of(&status);

		vec_push(pool, &cache.entries,
			 (struct stored_entry){*key, .bytes = store_space_for(file.size),
					       .used_ns = file.mtime_ns});
		cache.bytes += store_space_for(file.size);
	}
	vec_sort(&cache.entries, newest_first);
	return cache;
}

struct store_inventory store_list(struct pool *pool)
{
	struct store_inventory inventory = {.cache_bytes = list_cache(pool).bytes};
	struct interner counted = interner_in(pool);
	name_vec keys = store_folder() ? names_in(pool, STORE_ENTRIES) : (name_vec){0};

	vec_each (key, &keys) {
		struct stored_entry stored;

		job_poll();
		if (!entry_read(pool, *key, &stored))
			continue;
		vec_each (item, &stored.entry.items)
			stored.bytes += item->is_reference ? 0 : store_space_for(item->size);
		inventory.bytes += space_beyond(&stored, &counted);
		count_contents(&stored, &counted);
		vec_push(pool, &inventory.entries, stored);
	}
	vec_sort(&inventory.entries, newest_first);
	return inventory;
}

static struct error *remove_file(struct pool *pool, const char *part, const char *name)
{
	const char *path = store_path(pool, part, name);

	return unlink(path) == 0 || errno == ENOENT ? NULL
						    : error_errno(errno, "cannot remove %s", path);
}

static struct error *trim_cache(struct store_lock *lock, uint64_t room)
{
	SCRATCH_POOL(scratch, lock->pool);
	struct store_inventory cache = list_cache(scratch);

	vec_each (file, &cache.entries) {
		if (file->bytes > room) {
			TRY(remove_file(scratch, STORE_CACHE, file->key));
			continue;
		}
		room -= file->bytes;
		lock->bytes += file->bytes;
	}
	return NULL;
}

/*
 * Entries that are over `limit` by themselves are cut down to `room`. Otherwise all stay, and the
 * cache gets what they leave of `room`. Entries go before contents, so that a kill leaves no entry
 * without its bytes.
 */
static struct error *trim(struct store_lock *lock, uint64_t limit, uint64_t room)
{
	SCRATCH_POOL(scratch, lock->pool);
	struct store_inventory inventory = store_list(scratch);
	struct interner needed = interner_in(scratch);
	uint64_t room_of_entries = inventory.bytes <= limit ? limit : room;
	bool is_full = false;

	lock->bytes = 0;
	TRY(trim_cache(lock, room - LESSER(room, inventory.bytes)));
	vec_each (stored, &inventory.entries) {
		uint64_t more = space_beyond(stored, &needed);

		is_full = is_full || more > room_of_entries;
		if (is_full) {
			TRY(remove_file(scratch, STORE_ENTRIES, stored->key));
			continue;
		}
		room_of_entries -= more;
		lock->bytes += more;
		count_contents(stored, &needed);
	}
	name_vec hashes = names_in(scratch, STORE_CONTENTS);

	vec_each (hash, &hashes)
		if (!has_hash(&needed, *hash))
			TRY(remove_file(scratch, STORE_CONTENTS, *hash));
	store_lock_note_bytes(lock);
	return NULL;
}

struct error *inventory_settle(struct store_lock *lock)
{
	uint64_t limit = store_limit();

	/* It frees a tenth more than it must, so that not every write has to count. */
	if (lock->bytes > limit)
		return trim(lock, limit, limit - limit / 10);
	if (!lock->knows_bytes)
		return trim(lock, limit, limit);
	store_lock_note_bytes(lock);
	return NULL;
}

struct error *inventory_clear(struct store_lock *lock)
{
	return trim(lock, 0, 0);
}
