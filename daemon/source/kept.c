#include "source/kept.h"

#include "base/guard.h"
#include "base/hash.h"
#include "base/idmap.h"
#include "base/vec.h"

struct kept {
	pthread_mutex_t lock;
	struct idmap by_key;
	VEC(const struct source_text *) texts;
};

static void *create_kept(UNUSED struct binary *binary, struct pool *pool)
{
	struct kept *kept = pool_new(pool, struct kept);

	kept->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	kept->by_key.pool = pool;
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
		text_hold(pool, found->text);
		vec_push(pool, &kept->texts, found->text);
		idmap_put(&kept->by_key, key, (uint32_t)kept->texts.count - 1);
	}
	guard_unlock(&kept->lock);
}
