/*
 * The client lives for one command, so it frees next to nothing: all memory, cJSON's too, comes
 * from one arena that lasts until exit. Running out ends the program.
 */
#pragma once

#include <stdarg.h>

#include "base/common.h"

/* Zeroed. */
void *memory_get(size_t size);
/* Returns `items`, or a larger copy, with room for one item after the `count` that it holds. */
void *memory_extend(void *items, size_t count, size_t item_size);
/* Adds a zeroed item to an array that began as NULL and 0, and points to it. */
#define APPEND(items, count) \
	((items) = memory_extend(items, count, sizeof(*(items))), &(items)[(count)++])

/*
 * For a reply that is too large to keep: frees the blocks of over 256 KiB that were got since the
 * mark. Smaller ones stay, as other modules may have kept them.
 */
const void *memory_mark(void);
void memory_free_large(const void *mark);

char *text_copy(const char *text, size_t length);
PRINTF_LIKE(1) char *text_format(const char *format, ...);
char *text_vformat(const char *format, va_list arguments);

/* Text under construction. Start with {0}. */
struct builder {
	char *bytes;
	size_t length, capacity;
};

void builder_add(struct builder *builder, const char *bytes, size_t length);
void builder_put(struct builder *builder, const char *text);
/* Puts the separator first, unless the builder is empty. */
void builder_join(struct builder *builder, const char *separator, const char *text);
/* Never NULL. */
const char *builder_text(const struct builder *builder);
