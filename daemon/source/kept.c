#include "source/kept.h"

#include <stdatomic.h>
#include <sys/queue.h>

#include "base/guard.h"
#include "base/hash.h"
#include "base/idmap.h"
#include "base/vec.h"
#include "source/source.h"

struct kept_file {
	const struct kept_file *previous;
	const char *path;
	struct disk_text found;
};

struct kept {
	const struct binary *binary;
	LIST_ENTRY(kept) link;
	/* The budget's reclaim reads this list, and must not wait for `lock`. */
	const struct kept_file *_Atomic newest;
	pthread_mutex_t lock;
	struct idmap by_key;
	VEC(const struct source_text *) texts;
};

/* Lets a binary's part be found without making it. Nothing allocates under this lock. */
static pthread_mutex_t all_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, kept) all;

static void forget(void *argument)
{
	struct kept *kept = argument;

	pthread_mutex_lock(&all_lock);
	LIST_REMOVE(kept, link);
	pthread_mutex_unlock(&all_lock);
}

static void *create_kept(struct binary *binary, struct pool *pool)
{
	struct kept *kept = pool_new(pool, struct kept);

	kept->binary = binary;
	kept->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	kept->by_key.pool = pool;
	pthread_mutex_lock(&all_lock);
	LIST_INSERT_HEAD(&all, kept, link);
	pthread_mutex_unlock(&all_lock);
	pool_defer(pool, forget, kept);
	return kept;
}

static uint64_t key_of(const struct source_file *file, const char *path)
{
	return hash_text(path, hash_text(file->path, 0));
}

const struct source_text *kept_find(struct pool *pool, struct binary *binary,
				    const struct source_file *file, const char *path)
{
	struct kept *kept = binary_part(binary, BINARY_PART_SOURCES, create_kept);

	guard_lock(&kept->lock);
	uint32_t id = idmap_get(&kept->by_key, key_of(file, path));
	const struct source_text *text = id == NO_ID ? NULL : kept->texts.items[id];
	guard_unlock(&kept->lock);

	if (text)
		text_hold(pool, text);
	return text;
}

void kept_add(struct binary *binary, const struct source_file *file, const char *path,
	      const struct disk_text *found)
{
	struct kept *kept = binary_part(binary, BINARY_PART_SOURCES, create_kept);
	struct pool *pool = kept->by_key.pool;
	uint64_t key = key_of(file, path);

	guard_lock(&kept->lock);
	if (idmap_get(&kept->by_key, key) == NO_ID) {
		struct kept_file entry = {kept->newest, pool_strdup(pool, path), *found};

		text_hold(pool, found->text);
		vec_push(pool, &kept->texts, found->text);
		kept->newest = pool_copy(pool, &entry, sizeof(entry));
		idmap_put(&kept->by_key, key, (uint32_t)kept->texts.count - 1);
	}
	guard_unlock(&kept->lock);
}

bool source_holds_only_copy(const struct binary *binary)
{
	pthread_mutex_lock(&all_lock);
	const struct kept *kept = LIST_FIRST(&all);

	while (kept && kept->binary != binary)
		kept = LIST_NEXT(kept, link);
	const struct kept_file *file = kept ? kept->newest : NULL;
	pthread_mutex_unlock(&all_lock);

	while (file && file_is_at(file->path, &file->found.identity))
		file = file->previous;
	return file != NULL;
}
