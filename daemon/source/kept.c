#include "source/kept.h"

#include <stdatomic.h>

#include "base/guard.h"
#include "base/hash.h"
#include "base/idmap.h"
#include "base/inputs.h"
#include "base/job.h"
#include "source/pushed.h"
#include "store/store.h"

struct kept_file {
	const char *name; /* the path in the debug information */
	const char *path;
	const struct source_text *text;
	/* The file's mtime if that may have been set by hand or by a copy, and otherwise 0. */
	int64_t unproven_mtime_ns;
	struct content_hash replaces; /* of the text that was wrongly kept before it, or empty */
};

/* The binary's entry in the store, with its items by the hashes of their names. */
struct stored_sources {
	struct store_entry entry;
	struct idmap by_name;
};

/* One version of that entry. Its mtime tells none from another, since each use changes it. */
struct stored_version {
	uint64_t inode, size;
	struct stored_sources sources;
	atomic_bool *is_lost; /* by item: its text was sought in vain */
};

struct kept {
	const char *key, *entry_path;
	_Atomic(const struct stored_version *) stored; /* replaced under the lock */
	atomic_size_t bytes;
	pthread_mutex_t lock; /* for what follows */
	struct idmap by_key, first_by_name;
	struct idmap last_by_name;
	VEC(struct kept_file) files;
};

static struct stored_sources index_sources(struct pool *pool, struct store_entry entry)
{
	struct stored_sources stored = {entry, {.pool = pool}};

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
	kept->entry_path = store_entry_path(pool, kept->key);
	kept->stored = pool_new(pool, struct stored_version);
	kept->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	kept->by_key.pool = kept->first_by_name.pool = kept->last_by_name.pool = pool;
	return kept;
}

static struct kept *kept_of(struct binary *binary)
{
	return binary_part(binary, BINARY_PART_SOURCES, create_kept);
}

/* What is kept of a file can change at any time, by another request or in the background. */
struct kept_question {
	struct kept *kept;
	uint64_t name;
};

/* Call these two with the lock held. Another daemon can write the entry, and so can a restore. */
static void read_entry_if_changed(struct kept *kept)
{
	struct stat status;

	if (!kept->entry_path || stat(kept->entry_path, &status) != 0 ||
	    (status.st_ino == kept->stored->inode &&
	     (uint64_t)status.st_size == kept->stored->size))
		return;
	struct pool *pool = kept->by_key.pool;
	struct stored_version version = {status.st_ino, (uint64_t)status.st_size,
					 index_sources(pool, store_read(pool, kept->key)), NULL};

	version.is_lost = pool_new_array(pool, atomic_bool, version.sources.entry.items.count);
	kept->stored = pool_copy(pool, &version, sizeof(version));
}

static uint64_t state_of(const struct kept *kept, uint64_t name)
{
	const struct stored_sources *stored = &kept->stored->sources;
	uint32_t in_memory = idmap_get(&kept->last_by_name, name);
	uint32_t in_store = idmap_get(&stored->by_name, name);

	if (in_memory != NO_ID || in_store == NO_ID)
		return in_memory;
	const struct store_item *item = &stored->entry.items.items[in_store];

	return hash_text(item->hash.text, item->is_reference);
}

static uint64_t probe_kept(UNUSED struct pool *scratch, const void *subject)
{
	const struct kept_question *question = subject;
	struct kept *kept = question->kept;

	guard_lock(&kept->lock);
	if (idmap_get(&kept->last_by_name, question->name) == NO_ID)
		read_entry_if_changed(kept);
	uint64_t state = state_of(kept, question->name);
	guard_unlock(&kept->lock);

	return state;
}

static struct input input_of(const struct kept_question *question)
{
	return (struct input){probe_kept, question, sizeof(*question)};
}

/* For whatever depends on what is kept of this file. */
static struct kept *kept_consulted_for(struct binary *binary, const struct source_file *file)
{
	struct kept_question question = {kept_of(binary), hash_text(file->path, 0)};

	input_note(input_of(&question), probe_kept(NULL, &question));
	return question.kept;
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

static const struct source_text *find_stored(struct pool *pool, const struct stored_version *stored,
					     const char *name, const char *path)
{
	const struct store_item *item = stored_item(&stored->sources, name);

	if (!item || item->is_reference)
		return item ? follow_reference(pool, item, path) : NULL;
	SCRATCH_POOL(scratch, pool);
	atomic_bool *is_lost = &stored->is_lost[item - stored->sources.entry.items.items];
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

	return first.text && !input_file_type(first.path) ? first.text : NULL;
}

/* Call it with the lock held. */
static void append(struct kept *kept, struct kept_file file)
{
	struct pool *pool = kept->by_key.pool;
	uint32_t id = (uint32_t)kept->files.count;
	uint64_t name = hash_text(file.name, 0);

	text_hold(pool, file.text);
	file.name = pool_strdup(pool, file.name);
	file.path = pool_strdup(pool, file.path);
	vec_push(pool, &kept->files, file);
	input_note_own_change(input_of(&(struct kept_question){kept, name}), state_of(kept, name),
			      id);
	idmap_put(&kept->last_by_name, name, id);
	idmap_put(&kept->by_key, hash_text(file.path, name), id);
	if (*file.replaces.text || idmap_get(&kept->first_by_name, name) == NO_ID)
		idmap_put(&kept->first_by_name, name, id);
	kept->bytes += file.text->size;
}

static void add_once(struct kept *kept, const struct source_file *file, struct kept_file added)
{
	const struct store_item *stored = stored_item(&kept->stored->sources, file->path);
	const struct source_text *first =
		look_up(kept, &kept->first_by_name, hash_text(file->path, 0)).text;

	/* A build had one text for each file, and only kept_replace() overrules the first. */
	if (!file->has_md5 && (first ? !source_text_equals(first, added.text)
				     : stored && !is_text_of(stored, added.text)))
		return;
	guard_lock(&kept->lock);
	if (idmap_get(&kept->by_key, key_of(file, added.path)) == NO_ID)
		append(kept, added);
	guard_unlock(&kept->lock);
}

const struct source_text *kept_find(struct pool *pool, struct binary *binary,
				    const struct source_file *file, const char *path)
{
	struct kept *kept = kept_consulted_for(binary, file);
	const struct stored_version *stored = kept->stored;
	const struct source_text *text = look_up(kept, &kept->by_key, key_of(file, path)).text;

	if (text || (text = find_orphan(kept, file->path)))
		text_hold(pool, text);
	else if ((text = find_stored(pool, stored, file->path, path)))
		add_once(kept, file,
			 (struct kept_file){
				 file->path, path, text,
				 .unproven_mtime_ns =
					 stored_item(&stored->sources, file->path)->mtime_ns});
	return text;
}

/* A program can set a file's mtime, but not its ctime, which a rename changes too. */
static struct kept_file file_from_disk(struct binary *binary, const struct source_file *file,
				       const char *path, const struct disk_text *found)
{
	struct stat status;
	bool is_proven = file->has_md5 ||
			 (input_stat(path, &status) &&
			  status.st_ctim.tv_sec * (int64_t)NS_PER_SECOND + status.st_ctim.tv_nsec <=
				  binary_mtime_ns(binary));

	return (struct kept_file){file->path, path, found->text,
				  .unproven_mtime_ns = is_proven ? 0 : found->identity.mtime_ns};
}

void kept_add(struct binary *binary, const struct source_file *file, const char *path,
	      const struct disk_text *found)
{
	add_once(kept_consulted_for(binary, file), file, file_from_disk(binary, file, path, found));
}

int64_t kept_unproven_mtime(struct binary *binary, const struct source_file *file, const char *path)
{
	struct kept *kept = kept_consulted_for(binary, file);

	return look_up(kept, &kept->by_key, key_of(file, path)).unproven_mtime_ns;
}

void kept_replace(struct binary *binary, const struct source_file *file, const char *path,
		  const struct disk_text *found)
{
	struct kept *kept = kept_consulted_for(binary, file);
	const struct source_text *wrong = look_up(kept, &kept->by_key, key_of(file, path)).text;
	struct kept_file right = file_from_disk(binary, file, path, found);

	if (!wrong || source_text_equals(wrong, right.text))
		return;
	right.replaces = content_hash_of(wrong->bytes, wrong->size);
	guard_lock(&kept->lock);
	append(kept, right);
	guard_unlock(&kept->lock);
}

const char *kept_objection(struct pool *pool, struct binary *binary, const struct source_file *file,
			   const struct source_text *text)
{
	const struct store_item *item =
		stored_item(&kept_consulted_for(binary, file)->stored->sources, file->path);
	const char *commit = item && item->note ? strchr(item->note, ' ') : NULL;

	if (!item || is_text_of(item, text))
		return NULL;
	return commit ? pool_printf(pool,
				    "the compiled text is in the commit%s; get it with `git fetch "
				    "origin%s`",
				    commit, commit)
		      : "it had another text when it was compiled, and the store's copy is lost";
}

size_t kept_bytes(struct binary *binary)
{
	return kept_of(binary)->bytes;
}

static struct store_item item_for(const struct kept_file *file, const char *reference)
{
	const struct source_text *text = file->text;

	return (struct store_item){file->name,
				   file->path,
				   reference,
				   text->size,
				   file->unproven_mtime_ns,
				   content_hash_of(text->bytes, text->size),
				   .is_reference = reference != NULL,
				   .input.bytes = reference ? NULL : text->bytes,
				   .replaces = file->replaces};
}

/* The text that was stored first stands unless it is replaced, but it may lack its bytes. */
static bool is_news(struct pool *pool, const struct store_item *known,
		    const struct store_item *item, bool with_pushed)
{
	if (!known || same_text(known->hash.text, item->replaces.text))
		return true;
	return same_text(known->hash.text, item->hash.text) &&
	       (known->is_reference ? with_pushed : !store_holds(pool, known));
}

static bool merge_sources(struct pool *pool, const struct store_entry *present,
			  struct store_entry *entry)
{
	struct stored_sources merged = index_sources(pool, *present);
	bool has_news = false;

	vec_each (item, &entry->items) {
		struct store_item *known = stored_item(&merged, item->name);

		if (!is_news(pool, known, item, !item->is_reference))
			continue;
		has_news = true;
		if (known) {
			*known = *item;
			continue;
		}
		idmap_put(&merged.by_name, hash_text(item->name, 0),
			  (uint32_t)merged.entry.items.count);
		vec_push(pool, &merged.entry.items, *item);
	}
	entry->items = merged.entry.items;
	return has_news;
}

void kept_store(struct pool *pool, struct binary *binary, bool with_pushed)
{
	SCRATCH_POOL(scratch, pool);
	struct kept *kept = kept_of(binary);
	struct stored_sources stored = index_sources(scratch, store_read(scratch, kept->key));
	struct pushed_files *pushed = pushed_files_create(scratch);
	struct store_entry news = {.title = binary_path(binary)};

	guard_lock(&kept->lock);
	size_t count = store_folder() ? kept->files.count : 0;
	const struct kept_file *files =
		count ? pool_copy(scratch, kept->files.items, count * sizeof(*files)) : NULL;
	guard_unlock(&kept->lock);

	for (size_t i = 0; i < count; i++) {
		const struct kept_file *file = &files[i];
		const struct store_item *known = stored_item(&stored, file->name);
		struct store_item item = item_for(file, NULL);

		job_poll();
		if (!is_news(scratch, known, &item, with_pushed))
			continue;
		if (!known && !with_pushed)
			item = item_for(file, pushed_reference(pushed, file->path, file->text));
		vec_push(scratch, &news.items, item);
	}
	if (news.items.count)
		store_write(kept->key, news, merge_sources);
}
