/*
 * Reads untrusted bytes of any alignment and either byte order. A read past the end gives zeros and
 * sets `overrun`, so a decoder checks once, when it is done.
 */
#pragma once

#include "base/common.h"

struct cursor {
	const uint8_t *at, *end;
	bool swapped; /* the data has the other byte order */
	bool overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t size, bool swapped)
{
	return (struct cursor){bytes, (const uint8_t *)bytes + size, swapped, false};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

/* Steps over `count` items and returns the first; NULL if they are not all there. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t count, size_t size)
{
	const uint8_t *first = cursor->at;

	if (__builtin_expect(count > cursor_left(cursor) / size, 0)) {
		cursor->at = cursor->end;
		cursor->overrun = true;
		return NULL;
	}
	cursor->at += count * size;
	return first;
}

/* The next `size` bytes as a cursor of their own; an empty one if they are not all there. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
	const uint8_t *first = cursor_take(cursor, size, 1);

	return (struct cursor){first ? first : cursor->at, cursor->at, cursor->swapped, !first};
}

#define CURSOR_READERS(bits)                                                          \
	static inline uint##bits##_t load_u##bits(const uint8_t *bytes, bool swapped) \
	{                                                                             \
		uint##bits##_t value;                                                 \
		memcpy(&value, bytes, sizeof(value));                                 \
		return swapped ? __builtin_bswap##bits(value) : value;                \
	}                                                                             \
	static inline uint##bits##_t cursor_u##bits(struct cursor *cursor)            \
	{                                                                             \
		const uint8_t *bytes = cursor_take(cursor, 1, (bits) / 8);            \
		return bytes ? load_u##bits(bytes, cursor->swapped) : 0;              \
	}

CURSOR_READERS(16)
CURSOR_READERS(32)
CURSOR_READERS(64)
