#include "client/base/memory.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/render/output.h"

#define LARGE_SIZE ((size_t)256 << 10)
#ifdef __SANITIZE_ADDRESS__
#define CHUNK_SIZE ((size_t)0) /* a chunk each, so that overruns show */
#else
#define CHUNK_SIZE LARGE_SIZE
#endif

struct chunk {
	struct chunk *previous;
	size_t used, size;
	alignas(max_align_t) char bytes[];
};

static struct chunk *newest;

static _Noreturn void run_out(void)
{
	fputs("perfq: out of memory; ask for less with --limit\n", stderr);
	exit(EXIT_ERROR);
}

void *memory_get(size_t size)
{
	size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
	if (!newest || newest->size - newest->used < size) {
		size_t chunk_size = GREATER(size, CHUNK_SIZE);
		struct chunk *chunk = calloc(1, sizeof(*chunk) + chunk_size);

		if (!chunk)
			run_out();
		chunk->previous = newest;
		chunk->size = chunk_size;
		newest = chunk;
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

const void *memory_mark(void)
{
	return newest;
}

/* A large block has a chunk to itself. */
void memory_free_large(const void *mark)
{
	for (struct chunk **link = &newest; *link != mark;) {
		struct chunk *chunk = *link;

		if (chunk->size > LARGE_SIZE) {
			*link = chunk->previous;
			free(chunk);
		} else {
			link = &chunk->previous;
		}
	}
}

char *text_copy(const char *text, size_t length)
{
	return memcpy(memory_get(length + 1), text, length);
}

char *text_vformat(const char *format, va_list arguments)
{
	char *made;
	int length = vasprintf(&made, format, arguments);

	if (length < 0)
		run_out();
	char *text = text_copy(made, (size_t)length);

	free(made);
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
