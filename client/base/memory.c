#include "client/base/memory.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/base/exit_status.h"

/* Chunks double in size between these two, so that a short-lived arena costs little. */
#define FIRST_CHUNK_SIZE ((size_t)4 << 10)
#ifdef __SANITIZE_ADDRESS__
#define LARGEST_CHUNK_SIZE ((size_t)1) /* Each block has its own chunk, so that overruns show. */
#else
#define LARGEST_CHUNK_SIZE ((size_t)256 << 10)
#endif

struct chunk {
	struct chunk *previous;
	size_t used, size;
	alignas(max_align_t) char bytes[];
};

struct arena {
	struct chunk *newest;
};

static struct arena first_arena;
static struct arena *current = &first_arena;

static _Noreturn void run_out(void)
{
	fputs("perfq: out of memory; ask for less with --limit\n", stderr);
	exit(EXIT_ERROR);
}

void *heap_resize(void *block, size_t size)
{
	block = realloc(block, size);
	if (!block)
		run_out();
	return block;
}

char *heap_text(const char *text)
{
	size_t size = strlen(text) + 1;

	return memcpy(heap_resize(NULL, size), text, size);
}

struct arena *arena_create(void)
{
	struct arena *arena = heap_resize(NULL, sizeof(*arena));

	arena->newest = NULL;
	return arena;
}

void arena_destroy(struct arena *arena)
{
	while (arena && arena->newest) {
		struct chunk *chunk = arena->newest;

		arena->newest = chunk->previous;
		free(chunk);
	}
	free(arena);
}

struct arena *arena_enter(struct arena *arena)
{
	struct arena *outer = current;

	current = arena ? arena : &first_arena;
	return outer;
}

void arena_leave(struct arena *const *outer)
{
	arena_enter(*outer);
}

void arena_leave_scratch(struct arena *const *outer)
{
	arena_destroy(arena_enter(*outer));
}

/* One call for all its pages costs less than a fault for each. Old kernels refuse it. */
static void touch_ahead(UNUSED struct chunk *chunk, UNUSED size_t size)
{
#ifdef MADV_POPULATE_WRITE
	size_t lead = (uintptr_t)chunk % (size_t)getpagesize();

	madvise((char *)chunk - lead, size + lead, MADV_POPULATE_WRITE);
#endif
}

void *memory_get(size_t size)
{
	struct chunk *newest = current->newest;

	size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
	if (!newest || newest->size - newest->used < size) {
		size_t doubled = newest ? newest->size * 2 : FIRST_CHUNK_SIZE;
		size_t usual = LESSER(doubled, LARGEST_CHUNK_SIZE),
		       chunk_size = GREATER(size, usual);
		struct chunk *chunk = calloc(1, sizeof(*chunk) + chunk_size);

		if (!chunk)
			run_out();
		/* An arena that has grown this far is likely to fill one more chunk. */
		if (chunk_size == LARGEST_CHUNK_SIZE && doubled > LARGEST_CHUNK_SIZE)
			touch_ahead(chunk, chunk_size);
		chunk->previous = newest;
		chunk->size = chunk_size;
		current->newest = newest = chunk;
	}
	newest->used += size;
	return newest->bytes + newest->used - size;
}

void *memory_extend(void *items, size_t count, size_t item_size)
{
	/* The capacity is the count, rounded up to a power of two. */
	if (count & (count - 1))
		return items;
	void *larger = memory_get(GREATER(count * 2, 1) * item_size);

	return count ? memcpy(larger, items, count * item_size) : larger;
}

char *text_copy(const char *text, size_t length)
{
	return memcpy(memory_get(length + 1), text, length);
}

char *text_vformat(const char *format, va_list arguments)
{
	char first_try[256];
	va_list again;

	va_copy(again, arguments);
	int length = vsnprintf(first_try, sizeof(first_try), format, arguments);

	if (length < 0)
		run_out();
	char *text = memory_get((size_t)length + 1);

	if ((size_t)length < sizeof(first_try))
		memcpy(text, first_try, (size_t)length);
	else
		vsnprintf(text, (size_t)length + 1, format, again);
	va_end(again);
	return text;
}

char *text_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = text_vformat(format, arguments);

	va_end(arguments);
	return text;
}

void builder_add(struct builder *builder, const char *bytes, size_t length)
{
	if (!builder->bytes || builder->length + length >= builder->capacity) {
		builder->capacity = (builder->length + length + 8) * 2;
		builder->bytes = memcpy(memory_get(builder->capacity), builder_text(builder),
					builder->length);
	}
	memcpy(builder->bytes + builder->length, bytes, length);
	builder->length += length;
	builder->bytes[builder->length] = '\0';
}

void builder_put(struct builder *builder, const char *text)
{
	builder_add(builder, text, strlen(text));
}

void builder_join(struct builder *builder, const char *separator, const char *text)
{
	if (builder->length)
		builder_put(builder, separator);
	builder_put(builder, text);
}

const char *builder_text(const struct builder *builder)
{
	return builder->bytes ? builder->bytes : "";
}
