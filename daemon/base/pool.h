/*
 * A pool owns memory, child pools and deferred actions, and releases them all at once. Every
 * allocation is zeroed and charged to the budget. None returns NULL: failure unwinds (guard.h).
 *
 * One thread at a time allocates from a pool. Any thread may create or destroy a child of it, and
 * ask its size.
 */
#pragma once

#include "base/common.h"

struct pool;

/* `parent` is NULL for a pool that lives on its own. */
struct pool *pool_create(struct pool *parent);
/* Destroys the children, then runs the deferred actions, newest first. NULL is fine. */
void pool_destroy(struct pool *pool);
/* Gives a pool to another parent: build under the job's pool, then adopt what is finished. */
void pool_adopt(struct pool *parent, struct pool *child);
/* Runs `action` when the pool is destroyed; or at once, before unwinding, if memory runs out. */
void pool_defer(struct pool *pool, void (*action)(void *), void *argument);
void pool_defer_close(struct pool *pool, int fd);
/* A child for what must not be kept, such as an open repository: pool_freeze() destroys it. */
struct pool *pool_create_temporary(struct pool *parent);
/* Ends all allocation from the pool and its children, so that any thread may read them. */
void pool_freeze(struct pool *pool);
/* Children included. */
size_t pool_bytes(const struct pool *pool);
/* Counts memory that is held elsewhere (by a library, say) for as long as the pool lives. */
void pool_charge(struct pool *pool, size_t bytes);

void *pool_array(struct pool *pool, size_t count, size_t size)
	__attribute__((returns_nonnull, malloc));
/*
 * Moves an array of this pool (or NULL, with no items) to a new size. What it gains is not zeroed.
 * To shrink to 0 gives the memory back early, and returns NULL.
 */
void *pool_resize(struct pool *pool, void *items, size_t old_count, size_t new_count, size_t size);

#define pool_new(pool, type) ((type *)pool_array(pool, 1, sizeof(type)))
#define pool_new_array(pool, type, count) ((type *)pool_array(pool, count, sizeof(type)))
/* An array filled with NO_ID. */
uint32_t *pool_ids(struct pool *pool, size_t count);
void *pool_copy(struct pool *pool, const void *bytes, size_t size);
/* NULL stays NULL. */
char *pool_strdup(struct pool *pool, const char *text);
char *pool_strndup(struct pool *pool, const char *text, size_t max_length);
char *pool_printf(struct pool *pool, const char *format, ...) PRINTF_LIKE(2);

static inline void pool_leave_scope(struct pool **pool)
{
	pool_destroy(*pool);
}

/* A child pool that lasts until the end of the block; after unwinding, as long as its parent. */
#define SCRATCH_POOL(name, parent) \
	struct pool *name __attribute__((cleanup(pool_leave_scope))) = pool_create(parent)
