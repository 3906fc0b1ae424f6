/*
 * Keeps on disk what is slow to make, but can be made again. A file that is damaged or outdated
 * counts as absent, and a write that fails is no fault. Any thread, and any number of daemons.
 */
#pragma once

#include "base/cursor.h"
#include "base/pool.h"

struct cache_name {
	const char *key; /* from store_key(); NULL for what cannot be kept */
	/* A file that was written for another version, or by another build of perfqd, is outdated.
	 */
	const char *version;
};

/* A copy of the bytes, aligned for any type, which goes with `parent`. Empty if they are absent. */
struct cursor store_cache_read(struct pool *parent, struct cache_name name);
/* Whether a write has a chance, and so whether it is worth making the bytes. */
bool store_cache_is_writable(struct pool *pool);
/* Writes the parts one after another, as a whole or not at all. It never pushes out an entry. */
void store_cache_write(struct pool *pool, struct cache_name name, const struct cursor *parts,
		       size_t part_count);
