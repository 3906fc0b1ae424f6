#include "store/entry.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/buffer.h"
#include "store/content.h"

enum {
	MAX_ENTRY_SIZE = 32 << 20
};

/* Each field ends with a zero byte, so that a path needs no escapes. */
struct entry_fields {
	const char *at, *end;
	bool overrun;
};

static const char *take_field(struct entry_fields *fields)
{
	const char *field = fields->at;
	const char *last = memchr(field, 0, (size_t)(fields->end - field));

	fields->overrun |= !last;
	fields->at = last ? last + 1 : fields->end;
	return last ? field : "";
}

static struct store_item take_item(struct entry_fields *fields)
{
	struct store_item item = {0};

	item.name = take_field(fields);
	item.path = take_field(fields);
	item.size = strtoull(take_field(fields), NULL, 10);
	item.mtime_ns = strtoll(take_field(fields), NULL, 10);
	const char *hash = take_field(fields);

	/* The hash becomes a file name, so it may lead nowhere else. */
	fields->overrun |= !content_hash_is_valid(hash);
	snprintf(item.hash.text, sizeof(item.hash.text), "%s", hash);
	item.is_reference = same_text(take_field(fields), "reference");
	item.note = take_field(fields);
	item.note = *item.note ? item.note : NULL;
	return item;
}

static bool parse(struct pool *pool, struct entry_fields fields, struct stored_entry *out)
{
	const char *checksum = take_field(&fields);

	if (!same_text(checksum,
		       content_hash_of(fields.at, (size_t)(fields.end - fields.at)).text) ||
	    !same_text(take_field(&fields), out->key))
		return false;
	out->entry.title = take_field(&fields);
	while (fields.at < fields.end)
		vec_push(pool, &out->entry.items, take_item(&fields));
	return !fields.overrun;
}

bool entry_read(struct pool *pool, const char *key, struct stored_entry *out)
{
	SCRATCH_POOL(scratch, pool);
	const char *path = store_path(scratch, STORE_ENTRIES, key);
	struct file file;

	if (!store_open_file(scratch, path, &file))
		return false;
	size_t size = file.identity.size <= MAX_ENTRY_SIZE ? file.identity.size : 0;
	char *bytes = pool_array(pool, size + 1, 1);

	*out = (struct stored_entry){.key = key,
				     .kind = pool_strndup(pool, key, strcspn(key, ".")),
				     .bytes = store_space_for(size),
				     .used_ns = file.identity.mtime_ns};
	/* What could not be read stays zero, and fails the checksum. */
	error_free(file_read(&file, path, 0, size, bytes));
	if (parse(pool, (struct entry_fields){bytes, bytes + size, false}, out))
		return true;
	unlink(path);
	store_complain(error_new(ERROR_CORRUPT,
				 "the store's entry %s is damaged, and is not used; its files are "
				 "kept again when they are next seen",
				 path));
	return false;
}

static void add_field(struct buffer *fields, const char *text)
{
	buffer_add(fields, text, strlen(text) + 1);
}

static struct error *write_fields(FILE *file, void *context)
{
	const struct buffer *fields = context;
	struct content_hash checksum = content_hash_of(fields->items, fields->count);

	fwrite(checksum.text, 1, sizeof(checksum.text), file);
	fwrite(fields->items, 1, fields->count, file);
	return NULL;
}

struct error *entry_write(struct store_lock *lock, const char *key, const struct store_entry *entry)
{
	struct pool *pool = lock->pool;
	struct buffer fields = {.pool = pool};

	add_field(&fields, key);
	add_field(&fields, entry->title);
	vec_each (item, &entry->items) {
		add_field(&fields, item->name);
		add_field(&fields, item->path);
		add_field(&fields, pool_printf(pool, "%" PRIu64, item->size));
		add_field(&fields, pool_printf(pool, "%" PRId64, item->mtime_ns));
		add_field(&fields, item->hash.text);
		add_field(&fields, item->is_reference ? "reference" : "copy");
		add_field(&fields, item->note ? item->note : "");
	}
	return store_put_file(lock, store_path(pool, STORE_ENTRIES, key), write_fields, &fields);
}
