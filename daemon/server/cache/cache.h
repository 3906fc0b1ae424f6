/*
 * The loaded profiles, known by the identity of their files, and the loads under way. Any thread.
 * No file is touched under the cache's lock: a mount that hangs would then stop every request.
 */
#pragma once

#include "base/job.h"
#include "profile/profile.h"

/*
 * A profile, or its load. It is in use, and is not evicted, for as long as the pool `user` lasts. A
 * load that loses its last user is cancelled.
 */
struct cache_entry;

/* NULL if the file is neither loaded nor being loaded. */
struct cache_entry *cache_find(struct pool *user, const struct file_identity *identity);
/* Joins the file's load, or starts one on a thread of its own. Takes the recording over. */
struct error *cache_load(struct pool *user, struct recording *recording,
			 const struct symbol_options *options, struct cache_entry **out);
/* Copies the options' texts, for work that outlives its request. */
struct symbol_options cache_copy_options(struct pool *pool, const struct symbol_options *options);

struct load_state {
	struct profile *profile;   /* once it has loaded */
	const struct error *error; /* once it has failed */
	struct progress progress;  /* until then; without a path */
};

/* What it points to lasts as long as the entry is in use. */
struct load_state cache_state(struct cache_entry *entry);
/* The number of loads that have ended, well or not. */
uint64_t cache_endings(void);
/* Returns when that number has moved on from `seen`, or after the delay. */
void cache_await_ending(uint64_t seen, int64_t delay_ms);

struct cached_profile {
	struct profile *profile;
	bool in_use;
	struct hold hold; /* the list's own */
};

/* The loaded profiles, the most recently used first. They last as long as the pool. */
struct cached_profile *cache_list(struct pool *pool, size_t *count);
/* Its present users keep it until they are done. False if it was no longer there. */
bool cache_drop(const struct profile *profile);
/* Frees the least recently used profile. False if all are in use. For budget_configure(). */
bool cache_evict(void);

/* Files indexed since the start. */
uint64_t cache_load_count(void);
bool cache_is_loading(void);
