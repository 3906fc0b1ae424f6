#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	for (size_t needed = 64;;) {
		va_list args;

		vec_reserve(buffer->pool, buffer, needed);
		size_t room = buffer->capacity - buffer->count;

		va_start(args, format);
		int length = vsnprintf(buffer->items + buffer->count, room, format, args);
		va_end(args);
		needed = (size_t)GREATER(length, 0) + 1;
		if (needed <= room) {
			buffer->count += needed - 1;
			return;
		}
	}
}

char *buffer_text(struct buffer *buffer)
{
	vec_reserve(buffer->pool, buffer, 1);
	buffer->items[buffer->count] = '\0';
	return buffer->items;
}
