/* Gives each distinct run of bytes a dense id, in order of first appearance, and keeps a copy. */
#pragma once

#include <assert.h>

#include "base/idmap.h"
#include "base/vec.h"

struct interned {
	const void *bytes; /* aligned, followed by a zero byte, and never moved */
	size_t size;
};

struct interner {
	struct idmap by_hash;
	VEC(struct interned) keys;
};

static inline struct interner interner_in(struct pool *pool)
{
	return (struct interner){.by_hash.pool = pool};
}

/* One that can grow apart from the original, whose copies of the keys it shares. */
struct interner interner_fork(struct pool *pool, const struct interner *original);
/* A struct used as a key must have no padding. */
uint32_t interner_add(struct interner *interner, const void *bytes, size_t size);
/* NO_ID if absent. */
uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size);

static inline uint32_t interner_add_text(struct interner *interner, const char *text)
{
	return interner_add(interner, text, strlen(text));
}

static inline const void *interner_get(const struct interner *interner, uint32_t id)
{
	assert(id < interner->keys.count);
	return interner->keys.items[id].bytes;
}

/* The one kept copy of the text, so that equal texts are equal pointers. NULL stays NULL. */
static inline const char *interner_keep(struct interner *interner, const char *text)
{
	return text ? interner_get(interner, interner_add_text(interner, text)) : NULL;
}
