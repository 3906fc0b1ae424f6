/* Objects that all profiles share, found by a key. For the modules of symbols/ alone. */
#pragma once

#include <sys/queue.h>

#include "base/build_id.h"
#include "base/file.h"
#include "base/shared.h"

enum registry_kind {
	REGISTRY_ELF_FILE,
	REGISTRY_SYMBOL_LIST,
	REGISTRY_BINARY
};

/* Has no padding. What does not apply is zero. */
struct registry_key {
	uint64_t kind;
	uint8_t build_id[BUILD_ID_MAX + 4];
	struct file_identity file;
	uint64_t details[5];
};

/* The first member of each shared object, which lives in `pool`. */
struct registry_entry {
	struct shared shared; /* first, so that its address is that of the object */
	struct pool *pool;
	struct registry_key key;
	/* Under the registry's lock. */
	LIST_ENTRY(registry_entry) link;
	bool retired;
};

/*
 * The object with this key, held until `holder` goes. If there is none, `build` fills in `size`
 * zeroed bytes; if that fails, the result is NULL.
 */
void *registry_get(struct pool *holder, const struct registry_key *key, size_t size,
		   bool (*build)(void *object, void *context), void *context);
/*
 * The object of this kind that scores highest, held until `holder` goes; NULL if all score 0.
 * `score` runs under a short lock.
 */
void *registry_best(struct pool *holder, enum registry_kind kind,
		    uint64_t (*score)(void *object, const void *context), const void *context);
/* Holds an object (or NULL) until `holder` goes, and returns it. */
void *registry_hold(struct pool *holder, void *object);
/* Keeps the object from being found again. */
void registry_retire(void *object);
/* Changes whenever a binary is added. */
uint64_t registry_epoch(void);
