#include "store/content.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/job.h"

/* For XXH3_state_t, where hash.h does not compile xxHash in. */
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

enum {
	STEP = 128 << 10
};

static struct content_hash format_hash(XXH128_hash_t hash)
{
	struct content_hash hex;

	snprintf(hex.text, sizeof(hex.text), "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
	return hex;
}

struct content_hash content_hash_of(const void *bytes, size_t size)
{
	return format_hash(XXH3_128bits(bytes, size));
}

bool content_hash_is_valid(const char *text)
{
	size_t digits = strspn(text, "0123456789abcdef");

	return digits == sizeof(struct content_hash) - 1 && !text[digits];
}

/* One reading of an input from end to end. */
struct input_pass {
	struct pool *pool;
	struct store_input input;
	uint64_t size;
	struct content_hash hash;
};

/* Hashes the input, and writes it to `copy` unless that is NULL. */
static struct error *read_through(FILE *copy, void *context)
{
	struct input_pass *pass = context;
	const struct store_input *input = &pass->input;
	SCRATCH_POOL(scratch, pass->pool);
	char *room = input->bytes ? NULL : pool_array(scratch, LESSER(pass->size, STEP) + 1, 1);
	XXH3_state_t state = {0};

	XXH3_128bits_reset(&state);
	for (uint64_t at = 0; at < pass->size; at += STEP) {
		size_t size = LESSER(pass->size - at, STEP);
		const char *bytes = input->bytes ? (const char *)input->bytes + at : room;

		job_poll();
		if (!input->bytes)
			TRY(input->read(input->context, at, size, room));
		XXH3_128bits_update(&state, bytes, size);
		if (copy && fwrite(bytes, 1, size, copy) != size)
			break;
	}
	pass->hash = format_hash(XXH3_128bits_digest(&state));
	return NULL;
}

static struct error *read_file(void *file, uint64_t offset, size_t size, void *out)
{
	return file_read(file, "a file of the store", offset, size, out);
}

static bool is_whole(struct pool *pool, struct file *file, const struct store_item *item)
{
	struct input_pass pass = {pool, {.read = read_file, .context = file}, .size = item->size};

	if (file->identity.size != item->size)
		return false;
	struct error *error = read_through(NULL, &pass);

	error_free(error);
	return same_text(pass.hash.text, item->hash.text);
}

bool store_holds(struct pool *pool, const struct store_item *item)
{
	struct stat status;

	return stat(store_path(pool, STORE_CONTENTS, item->hash.text), &status) == 0 &&
	       (uint64_t)status.st_size == item->size;
}

const char *store_open(struct pool *pool, const struct store_item *item, struct file *out)
{
	const char *path = store_path(pool, STORE_CONTENTS, item->hash.text);
	bool is_there = store_open_file(pool, path, out);

	if (is_there && is_whole(pool, out, item))
		return path;
	if (is_there)
		unlink(path);
	store_complain(error_new(ERROR_CORRUPT,
				 "the store's copy of %s is %s, and is not used; it is kept again "
				 "when the original is next seen",
				 item->path, is_there ? "damaged" : "gone"));
	return NULL;
}

struct error *content_put(struct store_lock *lock, struct store_item *item)
{
	SCRATCH_POOL(scratch, lock->pool);
	struct input_pass pass = {scratch, item->input, .size = item->size};
	struct file present;

	TRY(read_through(NULL, &pass));
	item->hash = pass.hash;
	const char *path = store_path(scratch, STORE_CONTENTS, item->hash.text);

	if (store_open_file(scratch, path, &present) && is_whole(scratch, &present, item))
		return NULL;
	return store_put_file(lock, path, read_through, &pass);
}
