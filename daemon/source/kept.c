#include "source/kept.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/guard.h"
#include "base/hash.h"
#include "base/idmap.h"
#include "base/job.h"
#include "source/pushed.h"
#include "store/store.h"

struct kept_file {
	const char *name; /* the path in the debug information */
	const char *path;
	const struct source_text *text;
};

/* The binary's entry in the store, with its items by the hashes of their names. */
struct stored_sources {
	struct store_entry entry;
	struct idmap by_name;
};

struct kept {
	const char *key;
	struct stored_sources stored; /* as it was when the binary first needed a source */
	atomic_bool *is_lost;	      /* by stored item: its text was sought in vain */
	atomic_size_t bytes;
	pthread_mutex_t lock; /* for what follows */
	struct idmap by_key, first_by_name;
	VEC(struct kept_file) files;
};

static struct stored_sources read_stored(struct pool *pool, const char *key)
{
	struct stored_sources stored = {store_read(pool, key), {.pool = pool}};

	for (uint32_t id = 0; id < stored.entry.items.count; id++)
		idmap_put(&stored.by_name, hash_text(stored.entry.items.items[id].name, 0), id);
	return stored;
}

static struct store_item *stored_item(const struct stored_sources *stored, const char *name)
{
	uint32_t id = idmap_get(&stored->by_name, hash_text(name, 0));

	return id == NO_ID ? NULL : &stored->entry.items.items[id];
}

static void *create_kept(struct binary *binary, struct pool *pool)
{
	struct kept *kept = pool_new(pool, struct kept);

	kept->key = store_key(pool, "sources", "%s", binary_identity(pool, binary));
	kept->stored = read_stored(pool, kept->key);
	kept->is_lost = pool_new_array(pool, atomic_bool, kept->stored.entry.items.count);
	kept->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	kept->by_key.pool = kept->first_by_name.pool = pool;
	return kept;
}

static struct kept *kept_of(struct binary *binary)
{
	return binary_part(binary, BINARY_PART_SOURCES, create_kept);
}

static uint64_t key_of(const struct source_file *file, const char *path)
{
	return hash_text(path, hash_text(file->path, 0));
}

static bool is_text_of(const struct store_item *item, const struct source_text *text)
{
	return text && text->size == item->size &&
	       same_text(content_hash_of(text->bytes, text->size).text, item->hash.text);
}

static const struct source_text *text_at(struct pool *pool, const char *path)
{
	const struct source_text *text = NULL;

	if (path)
		error_free(source_text_from_file(pool, path, &text));
	return text;
}

/* The file may still have the text, here or where it was, and otherwise its repository has. */
static const struct source_text *follow_reference(struct pool *pool, const struct store_item *item,
						  const char *path)
{
	const char *places[] = {path, item->path};

	for (size_t i = 0; item->note && i < COUNT_OF(places); i++) {
		const struct source_text *text = text_at(pool, places[i]);

		if (!is_text_of(item, text))
			text = pushed_text(pool, item->note, places[i]);
		if (is_text_of(item, text))
			return text;
	}
	return NULL;
}

static const struct source_text *find_stored(struct pool *pool, struct kept *kept, const char *name,
					     const char *path)
{
	const struct store_item *item = stored_item(&kept->stored, name);

	if (!item || item->is_reference)
		return item ? follow_reference(pool, item, path) : NULL;
	SCRATCH_POOL(scratch, pool);
	atomic_bool *is_lost = &kept->is_lost[item - kept->stored.entry.items.items];
	struct file file;
	const char *place = *is_lost ? NULL : store_open(scratch, item, &file);

	*is_lost = !place;
	return text_at(pool, place);
}

/* The text is NULL if there is none. */
static struct kept_file look_up(struct kept *kept, const struct idmap *index, uint64_t key)
{
	guard_lock(&kept->lock);
	uint32_t id = idmap_get(index, key);
	struct kept_file found = id == NO_ID ? (struct kept_file){0} : kept->files.items[id];
	guard_unlock(&kept->lock);

	return found;
}

/* Once a build's folder is gone, its files are sought elsewhere, where they may be of another
 * version. */
static const struct source_text *find_orphan(struct kept *kept, const char *name)
{
	struct kept_file first = look_up(kept, &kept->first_by_name, hash_text(name, 0));

	return first.text && access(first.path, F_OK) != 0 ? first.text : NULL;
}

const struct source_text *kept_find(struct pool *pool, struct binary *binary,
				    const struct source_file *file, const char *path)
{
	struct kept *kept = kept_of(binary);
	const struct source_text *text = look_up(kept, &kept->by_key, key_of(file, path)).text;

	if (text || (text = find_orphan(kept, file->path)))
		text_hold(pool, text);
	else if ((text = find_stored(pool, kept, file->path, path)))
		kept_add(binary, file, path, &(struct disk_text){.text = text});
	return text;
}

void kept_add(struct binary *binary, const struct source_file *file, const char *path,
	      const struct disk_text *found)
{
	struct kept *kept = kept_of(binary);
	struct pool *pool = kept->by_key.pool;
	uint64_t key = key_of(file, path);
	const struct store_item *stored = stored_item(&kept->stored, file->path);
	const struct source_text *first =
		look_up(kept, &kept->first_by_name, hash_text(file->path, 0)).text;

	/* A build had one text for each file, and the one that was kept first stands. */
	if (!file->has_md5 && (stored ? !is_text_of(stored, found->text)
				      : first && !source_text_equals(first, found->text)))
		return;
	guard_lock(&kept->lock);
	if (idmap_get(&kept->by_key, key) == NO_ID) {
		text_hold(pool, found->text);
		vec_push(pool, &kept->files,
			 (struct kept_file){pool_strdup(pool, file->path), pool_strdup(pool, path),
					    found->text});
		idmap_put(&kept->by_key, key, (uint32_t)kept->files.count - 1);
		idmap_get_or_put(&kept->first_by_name, hash_text(file->path, 0),
				 (uint32_t)kept->files.count - 1);
		kept->bytes += found->text->size;
	}
	guard_unlock(&kept->lock);
}

const char *kept_objection(struct pool *pool, struct binary *binary, const struct source_file *file,
			   const struct source_text *text)
{
	const struct store_item *item = stored_item(&kept_of(binary)->stored, file->path);
	const char *commit = item && item->note ? strchr(item->note, ' ') : NULL;

	if (!item || is_text_of(item, text))
		return NULL;
	return commit ? pool_printf(pool,
				    "it was compiled as in the commit%s, which `git fetch "
				    "origin%s` gets",
				    commit, commit)
		      : "it had another text when it was compiled, and the store's copy is lost";
}

size_t kept_bytes(struct binary *binary)
{
	return kept_of(binary)->bytes;
}

/* The text that was stored first stands, but its bytes are added if they are lacking. */
static bool is_wanted(struct pool *pool, const struct store_item *item,
		      const struct source_text *text, bool with_pushed)
{
	if (!item)
		return true;
	return (item->is_reference ? with_pushed : !store_holds(pool, item)) &&
	       is_text_of(item, text);
}

static struct store_item item_for(const struct kept_file *file, const char *reference)
{
	const struct source_text *text = file->text;

	return (struct store_item){file->name,
				   file->path,
				   reference,
				   text->size,
				   .hash = content_hash_of(text->bytes, text->size),
				   .is_reference = reference != NULL,
				   .input.bytes = reference ? NULL : text->bytes};
}

void kept_store(struct pool *pool, struct binary *binary, bool with_pushed)
{
	SCRATCH_POOL(scratch, pool);
	struct kept *kept = kept_of(binary);
	struct stored_sources stored = read_stored(scratch, kept->key);
	struct pushed_files *pushed = pushed_files_create(scratch);
	bool has_news = false;

	guard_lock(&kept->lock);
	size_t count = store_folder() ? kept->files.count : 0;
	const struct kept_file *files =
		count ? pool_copy(scratch, kept->files.items, count * sizeof(*files)) : NULL;
	guard_unlock(&kept->lock);

	for (size_t i = 0; i < count; i++) {
		const struct kept_file *file = &files[i];
		struct store_item *known = stored_item(&stored, file->name);

		job_poll();
		if (!is_wanted(scratch, known, file->text, with_pushed))
			continue;
		has_news = true;
		if (known) {
			*known = item_for(file, NULL);
			continue;
		}
		idmap_put(&stored.by_name, hash_text(file->name, 0),
			  (uint32_t)stored.entry.items.count);
		vec_push(scratch, &stored.entry.items,
			 item_for(file,
				  with_pushed ? NULL
					      : pushed_reference(pushed, file->path, file->text)));
	}
	stored.entry.title = binary_path(binary);
	if (has_news)
		store_write(kept->key, &stored.entry);
}
