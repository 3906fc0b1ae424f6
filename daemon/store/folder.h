/* The store's folders, its lock, and how a file gets there. For store/ alone. */
#pragma once

#include <stdio.h>

#include "store/store.h"

#define STORE_ENTRIES "entries"
#define STORE_CONTENTS "contents"
#define STORE_CACHE "cache"

/* The file `name` in one of those parts; with "", the part. */
const char *store_path(struct pool *pool, const char *part, const char *name);
/* False if the file is absent or cannot be opened; the latter is complained of. */
bool store_open_file(struct pool *pool, const char *path, struct file *out);

/* Makes the folders above it too. They are for the user alone. */
struct error *store_make_folder(struct pool *pool, const char *path);
/* Sets the file's mtime, by which the least recently used files are found. */
void store_note_use(const char *path);

/* Files are counted in whole blocks, as the disk holds them. */
static inline uint64_t store_space_for(uint64_t size)
{
	return (size + 4095) & ~(uint64_t)4095;
}

/* The right to change the store. Readers need none. */
struct store_lock {
	struct pool *pool; /* the lock lasts as long as this */
	int fd;
	bool knows_bytes; /* false after a writer was killed, and in a new store */
	uint64_t bytes;
};

/* Makes the folders, if need be. */
struct error *store_lock_take(struct pool *pool, struct store_lock *out);
/* Leaves `bytes` for the next writer, which then need not count them. */
void store_lock_note_bytes(const struct store_lock *lock);

/* Gives `write_all` a new file, which appears at `path` only when it is whole. */
struct error *store_put_file(struct store_lock *lock, const char *path,
			     struct error *(*write_all)(FILE *file, void *context), void *context);
