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

struct store_inventory store_list(struct pool *pool)
{
	struct store_inventory inventory = {0};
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

/* Entries go before contents, so that a kill leaves no entry without its bytes. */
struct error *inventory_trim(struct store_lock *lock, uint64_t room)
{
	SCRATCH_POOL(scratch, lock->pool);
	struct store_inventory inventory = store_list(scratch);
	struct interner needed = interner_in(scratch);
	bool is_full = false;

	lock->bytes = 0;
	vec_each (stored, &inventory.entries) {
		uint64_t more = space_beyond(stored, &needed);

		is_full = is_full || more > room - lock->bytes;
		if (is_full) {
			TRY(remove_file(scratch, STORE_ENTRIES, stored->key));
			continue;
		}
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
