/*
 * Keeps on disk what cannot be read again. An entry is a list of items under a key, and the bytes
 * of an item are in a file that is named by their hash. docs/store.md has the format.
 *
 * Nothing here fails a request. What goes wrong becomes a warning, and what cannot be proved whole
 * is treated as absent. Any thread, and any number of daemons.
 */
#pragma once

#include "base/file.h"
#include "base/warnings.h"

enum {
	STORE_VERSION = 1
};

/* Once, before any thread starts. `path` is absolute, or empty for no store, as before the call.
 */
void store_configure(const char *path, uint64_t max_bytes);
/* NULL if there is no store. */
const char *store_folder(void);
uint64_t store_limit(void);
/* Keeps the message for store_take_warnings(). Frees the error. */
void store_complain(struct error *error);
/* Hands over what has gone wrong since the last call. */
void store_take_warnings(struct warnings *warnings);

/* 128 bits of XXH3, in hex. */
struct content_hash {
	char text[33];
};

struct content_hash content_hash_of(const void *bytes, size_t size);

/* `kind` is a word that `perfq store` shows. The rest says what the entry is for. */
const char *store_key(struct pool *pool, const char *kind, const char *format, ...) PRINTF_LIKE(3);

/* Where the bytes of a new item come from: `bytes`, or else `read`. */
struct store_input {
	const void *bytes;
	struct error *(*read)(void *context, uint64_t offset, size_t size, void *out);
	void *context;
};

struct store_item {
	const char *name; /* within its entry */
	const char *path; /* where it was read */
	const char *note; /* the writer's own, or NULL */
	uint64_t size;
	int64_t mtime_ns;
	struct content_hash hash; /* filled in by store_write(), if there is an input */
	bool is_reference;	  /* the store has only the hash; the note says who has the bytes */
	struct store_input input; /* zero if the bytes are there already, or it is a reference */
	struct content_hash replaces; /* for a store_merge: an item with this hash gives way */
};

struct store_entry {
	const char *title;
	VEC(struct store_item) items;
};

/* It has no items if it is absent or damaged. To be read counts as a use. */
struct store_entry store_read(struct pool *pool, const char *key);
/* Where the entry is or would be, for a caller that waits for it to turn up. NULL with no store. */
const char *store_entry_path(struct pool *pool, const char *key);
/* NULL if there is none of that name. */
const struct store_item *store_item_named(const struct store_entry *entry, const char *name);
/* Whether the item's bytes seem to be there. Reads none of them. */
bool store_holds(struct pool *pool, const struct store_item *item);
/* Checks the item's bytes, and opens them until `pool` goes. Returns their path, or NULL. */
const char *store_open(struct pool *pool, const struct store_item *item, struct file *out);

/*
 * Adapts a new entry to the one that is `present`, which has no items if it is absent. Returns
 * whether anything is left to write. No other writer is at work meanwhile, so it must be quick.
 */
typedef bool store_merge(struct pool *pool, const struct store_entry *present,
			 struct store_entry *entry);

/* Replaces the entry as a whole or not at all, and then makes room. `merge` can be NULL. */
void store_write(const char *key, struct store_entry entry, store_merge *merge);

struct stored_entry {
	const char *key, *kind;
	struct store_entry entry;
	uint64_t bytes; /* with those that other entries share */
	int64_t used_ns;
};

struct store_inventory {
	VEC(struct stored_entry) entries; /* the most recently used first */
	uint64_t bytes;			  /* of the entries */
	uint64_t cache_bytes;
};

struct store_inventory store_list(struct pool *pool);
struct error *store_clear(struct pool *pool);
