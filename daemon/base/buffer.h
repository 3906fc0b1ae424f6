/* Bytes that grow at the end. */
#pragma once

#include <assert.h>

#include "base/vec.h"

/* Start one as {.pool = pool}. */
struct buffer {
	struct pool *pool;
	char *items;
	size_t count, capacity;
};

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	vec_reserve(buffer->pool, buffer, size + 1);
	assert(buffer->items);
	if (size)
		memcpy(buffer->items + buffer->count, bytes, size);
	buffer->count += size;
}

static inline void buffer_add_char(struct buffer *buffer, char byte)
{
	vec_push(buffer->pool, buffer, byte);
}

static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* The bytes as a string, until the next change. */
char *buffer_text(struct buffer *buffer);
