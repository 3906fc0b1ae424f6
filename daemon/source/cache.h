/* The bounded cache of texts, line maps, lists of files and unfinished exports. Any thread. */
#pragma once

#include "base/shared.h"

/* Frees the oldest entry that nobody holds, and says whether there was one. Does not allocate. */
bool source_cache_reclaim(void);
/* What all texts, maps and lists take: also those that only a query or a binary still holds. */
size_t source_cache_bytes(void);

/* The rest is for the modules that fill the cache. */

enum cache_kind {
	CACHE_FILE,
	CACHE_BLOB,
	CACHE_LINE_MAP,
	CACHE_ITEMS,
	CACHE_FOLDER,
	CACHE_TREE,
	CACHE_RENAMES,
	CACHE_REVISION,
	CACHE_FOLDED_STACKS,
};

struct cache_key {
	uint64_t kind;
	uint64_t words[5];
};

/* Takes `contents`, in which the value was built, from its parent. `holder` now holds it. */
struct shared *source_cache_share(struct pool *holder, struct pool *contents, const void *value);

/* The value, held by `holder`; NULL if absent. */
const void *source_cache_find(struct pool *holder, const struct cache_key *key);
/* Replaces any entry of that key. At most once for each result of source_cache_share(). */
void source_cache_put(const struct cache_key *key, struct shared *shared);
void source_cache_drop(const struct cache_key *key);
/* Whether a value that was built in this pool could stay in the cache beside others. */
bool source_cache_has_room(struct pool *contents);
