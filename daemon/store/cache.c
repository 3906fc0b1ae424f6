#include "store/cache.h"

#include <inttypes.h>
#include <link.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/hash.h"
#include "store/inventory.h"

/* For XXH3_state_t, where hash.h does not compile xxHash in. */
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

/* The bytes follow it. */
struct cache_head {
	XXH128_hash_t origin; /* of the name, and of the build of perfqd */
	XXH128_hash_t checksum;
};

/* The first object is the program itself, and its notes have its build-id. */
static int hash_own_notes(struct dl_phdr_info *object, UNUSED size_t size, void *argument)
{
	uint64_t *hash = argument;

	for (const ElfW(Phdr) *at = object->dlpi_phdr; at < object->dlpi_phdr + object->dlpi_phnum;
	     at++)
		if (at->p_type == PT_NOTE)
			*hash = hash_bytes((const void *)(object->dlpi_addr + at->p_vaddr),
					   at->p_memsz, *hash);
	return 1;
}

/*
 * Any change to perfqd can change what it makes of a binary, so no file has a format's number that
 * someone must remember to raise. The size and the time stand in where there is no build-id.
 */
static XXH128_hash_t origin_of(struct pool *pool, struct cache_name name)
{
	struct stat program = {0};
	uint64_t notes = 0;

	dl_iterate_phdr(hash_own_notes, &notes);
	stat("/proc/self/exe", &program);
	struct file_identity identity = file_identity_of(&program);
	const char *text = pool_printf(pool, "%" PRIx64 " %" PRIu64 " %" PRId64 " %s %s", notes,
				       identity.size, identity.mtime_ns, name.key, name.version);

	return XXH3_128bits(text, strlen(text));
}

static bool read_part(const struct file *file, uint64_t offset, size_t size, void *out)
{
	struct error *error = file_read(file, "a file of the cache", offset, size, out);
	bool is_read = !error;

	error_free(error);
	return is_read;
}

/* It is read and not mapped, so that nothing which befalls the file later can reach its reader. */
struct cursor store_cache_read(struct pool *parent, struct cache_name name)
{
	struct cursor absent = cursor_over("", 0, false);
	struct cache_head head;
	struct file file;

	if (!store_folder() || !name.key)
		return absent;
	SCRATCH_POOL(scratch, parent);
	const char *path = store_path(scratch, STORE_CACHE, name.key);
	struct error *error = file_open(scratch, path, &file);
	bool is_open = !error;

	error_free(error);
	if (!is_open || file.identity.size > budget_limit() / 4 ||
	    !read_part(&file, 0, sizeof(head), &head) || file.identity.size <= sizeof(head) ||
	    !XXH128_isEqual(head.origin, origin_of(scratch, name)))
		return absent;
	struct pool *pool = pool_create(scratch);
	size_t size = file.identity.size - sizeof(head);
	void *bytes = pool_array(pool, size, 1);

	if (!read_part(&file, sizeof(head), size, bytes) ||
	    !XXH128_isEqual(head.checksum, XXH3_128bits(bytes, size)))
		return absent;
	store_note_use(path);
	pool_adopt(parent, pool);
	return cursor_over(bytes, size, false);
}

bool store_cache_is_writable(struct pool *pool)
{
	if (!store_folder())
		return false;
	SCRATCH_POOL(scratch, pool);
	struct store_lock lock;
	struct error *error = store_lock_take(scratch, &lock);
	bool is_writable = !error;

	if (is_writable && lock.knows_bytes)
		store_lock_note_bytes(&lock);
	error_free(error);
	return is_writable;
}

struct cache_writing {
	struct cache_head head;
	const struct cursor *parts;
	size_t part_count;
};

static struct error *write_parts(FILE *file, void *context)
{
	const struct cache_writing *writing = context;

	fwrite(&writing->head, 1, sizeof(writing->head), file);
	for (size_t i = 0; i < writing->part_count; i++)
		fwrite(writing->parts[i].at, 1, cursor_left(&writing->parts[i]), file);
	return NULL;
}

static struct error *write_file(struct pool *pool, const char *key, struct cache_writing *writing)
{
	const char *path = store_path(pool, STORE_CACHE, key);
	struct store_lock lock;

	TRY(store_lock_take(pool, &lock));
	TRY(store_make_folder(pool, store_path(pool, STORE_CACHE, "")));
	TRY(store_put_file(&lock, path, write_parts, writing));
	store_note_use(path);
	return inventory_settle(&lock);
}

void store_cache_write(struct pool *pool, struct cache_name name, const struct cursor *parts,
		       size_t part_count)
{
	if (!store_folder() || !name.key)
		return;
	SCRATCH_POOL(scratch, pool);
	struct cache_writing writing = {{.origin = origin_of(scratch, name)}, parts, part_count};
	XXH3_state_t state = {0};
	uint64_t size = 0;

	XXH3_128bits_reset(&state);
	for (size_t i = 0; i < part_count; i++) {
		XXH3_128bits_update(&state, parts[i].at, cursor_left(&parts[i]));
		size += cursor_left(&parts[i]);
	}
	writing.head.checksum = XXH3_128bits_digest(&state);
	if (size <= store_limit() / 2)
		error_free(write_file(scratch, name.key, &writing));
}
