/* Counted objects that all profiles share, found by a key. For the modules of symbols/ alone. */
#pragma once

#include <stdatomic.h>
#include <sys/queue.h>

#include "base/build_id.h"
#include "base/file.h"

enum store_kind {
	STORE_ELF_FILE,
	STORE_LISTING,
	STORE_BINARY
};

/* Has no padding. What does not apply is zero. */
struct store_key {
	uint64_t kind;
	uint8_t build_id[BUILD_ID_MAX + 4];
	struct file_identity file;
	uint64_t details[5];
};

/* The first member of each shared object, which lives in `pool`. */
struct store_entry {
	struct pool *pool;
	struct store_key key;
	/* Under the store's lock. */
	LIST_ENTRY(store_entry) link;
	size_t references;
	bool retired;
};

/*
 * The object with this key, held until `holder` goes. If there is none, `build` fills in `size`
 * zeroed bytes; if that fails, the result is NULL.
 */
void *store_get(struct pool *holder, const struct store_key *key, size_t size,
		bool (*build)(void *object, void *context), void *context);
/*
 * The object of this kind that scores highest, held until `holder` goes; NULL if all score 0.
 * `score` runs under the store's lock, and must not allocate.
 */
void *store_best(struct pool *holder, enum store_kind kind,
		 uint64_t (*score)(void *object, const void *context), const void *context);
/* Holds an object (or NULL) until `holder` goes, and returns it. */
void *store_hold(struct pool *holder, void *object);
/* Keeps the object from being found again. */
void store_retire(void *object);
/* Changes whenever a binary is added. */
uint64_t store_epoch(void);
