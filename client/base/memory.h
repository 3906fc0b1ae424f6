/*
 * The client's memory, cJSON's too, comes from the current arena, and is freed only with that
 * arena. A one-shot command uses the first arena, which lasts until exit. A command that lives
 * long makes one for each piece of work. Running out of memory ends the program.
 */
#pragma once

#include <stdarg.h>

#include "base/common.h"

struct arena;

struct arena *arena_create(void);
/* Frees all that was got in the arena, which must not be the current one. NULL is ignored. */
void arena_destroy(struct arena *arena);
/* Makes an arena the current one, and returns the one that was. NULL names the first arena. */
struct arena *arena_enter(struct arena *arena);

/* Makes an arena the current one until the end of the block. */
#define IN_ARENA(inner) \
	__attribute__((cleanup(arena_leave))) UNUSED struct arena *outer_arena = arena_enter(inner)
/*
 * Makes a new arena the current one, and destroys it at the end of the block. Nothing got in the
 * block may be added to an older builder, array or cJSON value.
 */
#define SCRATCH_ARENA()                                                                  \
	__attribute__((cleanup(arena_leave_scratch))) UNUSED struct arena *outer_arena = \
		arena_enter(arena_create())
/* These two serve the macros above. */
void arena_leave(struct arena *const *outer);
void arena_leave_scratch(struct arena *const *outer);

/* realloc and strdup that never return NULL, for what belongs to no arena. Release with free. */
void *heap_resize(void *block, size_t size);
char *heap_text(const char *text);

/* The memory is zeroed. */
void *memory_get(size_t size);
/* Returns `items`, or a larger copy, with room for one item after the `count` that it holds. */
void *memory_extend(void *items, size_t count, size_t item_size);
/* Adds a zeroed item to an array that began as NULL and 0, and points to it. */
#define APPEND(items, count) \
	((items) = memory_extend(items, count, sizeof(*(items))), &(items)[(count)++])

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
