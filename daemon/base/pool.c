#include "base/pool.h"

#include <assert.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/block.h"
#include "base/budget.h"
#include "base/guard.h"
#include "base/lock.h"
#include "base/sanitizer.h"

/* Small allocations are cut from shared chunks. Each larger one is a block, which can move. */
enum {
	SMALL = 512,
	FIRST_CHUNK = 2048,
	LAST_CHUNK = 65536
};

struct pool_block {
	alignas(max_align_t) LIST_ENTRY(pool_block) link;
	size_t size;
};

struct deferred {
	struct deferred *next;
	void (*action)(void *);
	void *argument;
};

struct pool {
	LIST_HEAD(, pool_block) blocks;
	char *spare;
	size_t spare_size, chunk_size;
	struct deferred *deferred;
	size_t charged_elsewhere;
	atomic_size_t bytes;
	bool is_temporary, is_frozen;
	/* Under family_lock. */
	struct pool *parent;
	LIST_HEAD(, pool) children;
	LIST_ENTRY(pool) sibling;
};

static pthread_mutex_t family_lock = PTHREAD_MUTEX_INITIALIZER;

struct pool *pool_create(struct pool *parent)
{
	struct pool *pool = block_create(sizeof(*pool), true);

	pool->chunk_size = FIRST_CHUNK;
	pool_adopt(parent, pool);
	return pool;
}

void pool_adopt(struct pool *parent, struct pool *child)
{
	short_lock(&family_lock);
	if (child->parent)
		LIST_REMOVE(child, sibling);
	child->parent = parent;
	if (parent)
		LIST_INSERT_HEAD(&parent->children, child, sibling);
	short_unlock(&family_lock);
}

void pool_destroy(struct pool *pool)
{
	if (!pool)
		return;
	pool_adopt(NULL, pool);
	for (struct pool *child = LIST_FIRST(&pool->children), *next; child; child = next) {
		next = LIST_NEXT(child, sibling);
		pool_destroy(child);
	}
	for (struct deferred *deferred = pool->deferred; deferred; deferred = deferred->next)
		deferred->action(deferred->argument);
	for (struct pool_block *block = LIST_FIRST(&pool->blocks), *next; block; block = next) {
		next = LIST_NEXT(block, link);
		block_destroy(block, block->size);
	}
	budget_release(pool->charged_elsewhere);
	block_destroy(pool, sizeof(*pool));
}

struct pool *pool_create_temporary(struct pool *parent)
{
	struct pool *pool = pool_create(parent);

	pool->is_temporary = true;
	return pool;
}

void pool_freeze(struct pool *pool)
{
	pool->is_frozen = true;
	for (struct pool *child = LIST_FIRST(&pool->children), *next; child; child = next) {
		next = LIST_NEXT(child, sibling);
		if (child->is_temporary)
			pool_destroy(child);
		else
			pool_freeze(child);
	}
}

static size_t family_bytes(const struct pool *pool)
{
	size_t bytes = pool->bytes;

	for (struct pool *child = LIST_FIRST(&pool->children); child;
	     child = LIST_NEXT(child, sibling))
		bytes += family_bytes(child);
	return bytes;
}

size_t pool_bytes(const struct pool *pool)
{
	short_lock(&family_lock);
	size_t bytes = family_bytes(pool);
	short_unlock(&family_lock);
	return bytes;
}

void pool_charge(struct pool *pool, size_t bytes)
{
	struct error *error = budget_charge(bytes);

	if (error)
		guard_raise(error);
	pool->charged_elsewhere += bytes;
	pool->bytes += bytes;
}

static void *add_block(struct pool *pool, size_t size, bool zeroed)
{
	struct pool_block *block = block_create(sizeof(*block) + size, zeroed);

	block->size = sizeof(*block) + size;
	LIST_INSERT_HEAD(&pool->blocks, block, link);
	pool->bytes += block->size;
	return block + 1;
}

static bool is_small(size_t size)
{
	return !SANITIZED && size <= SMALL;
}

static void *allocate(struct pool *pool, size_t size, bool zeroed)
{
	short_lock_forbids("allocate");
	assert(!pool->is_frozen);
	if (!is_small(size))
		return add_block(pool, size, zeroed);
	size = (GREATER(size, 1) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
	if (size > pool->spare_size) {
		pool->spare = add_block(pool, pool->chunk_size, true);
		pool->spare_size = pool->chunk_size;
		pool->chunk_size = LESSER(pool->chunk_size * 2, LAST_CHUNK);
	}
	pool->spare += size;
	pool->spare_size -= size;
	return pool->spare - size;
}

/* A size that overflows becomes one that no budget allows. */
static size_t array_size(size_t count, size_t size)
{
	size_t total;

	return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX / 2
							   : LESSER(total, SIZE_MAX / 2);
}

void *pool_array(struct pool *pool, size_t count, size_t size)
{
	return allocate(pool, array_size(count, size), true);
}

static void *resize_block(struct pool *pool, struct pool_block *block, size_t size)
{
	size_t old_size = block->size;

	assert(!pool->is_frozen);
	block = block_resize(block, old_size, sizeof(*block) + size);
	block->size = sizeof(*block) + size;
	/* The neighbours still point at the old place. */
	*block->link.le_prev = block;
	if (block->link.le_next)
		block->link.le_next->link.le_prev = &block->link.le_next;
	pool->bytes += block->size - old_size;
	return block + 1;
}

void *pool_resize(struct pool *pool, void *items, size_t old_count, size_t new_count, size_t size)
{
	size_t old_size = old_count * size, new_size = array_size(new_count, size);
	struct pool_block *block =
		items && !is_small(old_size) ? (struct pool_block *)items - 1 : NULL;

	if (block && new_size && !is_small(new_size))
		return resize_block(pool, block, new_size);
	void *moved = new_size ? allocate(pool, new_size, false) : NULL;

	if (moved && items)
		memcpy(moved, items, LESSER(old_size, new_size));
	if (block) {
		LIST_REMOVE(block, link);
		pool->bytes -= block->size;
		block_destroy(block, block->size);
	}
	return moved;
}

struct deferral {
	struct pool *pool;
	struct deferred entry;
};

static struct error *add_deferred(void *argument)
{
	struct deferral *deferral = argument;

	deferral->pool->deferred =
		pool_copy(deferral->pool, &deferral->entry, sizeof(deferral->entry));
	return NULL;
}

void pool_defer(struct pool *pool, void (*action)(void *), void *argument)
{
	struct deferral deferral = {pool, {pool->deferred, action, argument}};
	struct error *error = guard_run(add_deferred, &deferral);

	if (error) {
		action(argument);
		guard_raise(error);
	}
}

static void close_descriptor(void *fd)
{
	close((int)(intptr_t)fd);
	budget_note_closed();
}

void pool_defer_close(struct pool *pool, int fd)
{
	budget_note_opened();
	pool_defer(pool, close_descriptor, (void *)(intptr_t)fd);
}

uint32_t *pool_ids(struct pool *pool, size_t count)
{
	size_t size = array_size(count, sizeof(uint32_t));

	return memset(allocate(pool, size, false), 0xff, size);
}

void *pool_copy(struct pool *pool, const void *bytes, size_t size)
{
	void *copy = allocate(pool, size, false);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *pool_strdup(struct pool *pool, const char *text)
{
	return text ? pool_copy(pool, text, strlen(text) + 1) : NULL;
}

char *pool_strndup(struct pool *pool, const char *text, size_t max_length)
{
	size_t length = strnlen(text, max_length);

	return memcpy(allocate(pool, length + 1, true), text, length);
}

char *pool_printf(struct pool *pool, const char *format, ...)
{
	char first_try[1024];
	va_list args;

	va_start(args, format);
	int length = vsnprintf(first_try, sizeof(first_try), format, args);
	va_end(args);

	size_t size = (size_t)GREATER(length, 0) + 1;
	char *text = allocate(pool, size, true);

	if (length >= 0 && size <= sizeof(first_try))
		return memcpy(text, first_try, size);
	va_start(args, format);
	vsnprintf(text, size, format, args);
	va_end(args);
	return text;
}
