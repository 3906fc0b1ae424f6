/* The numbers and strings of DWARF's sections, read with a bounded cursor, or written. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

static inline uint8_t read_byte(struct cursor *cursor)
{
	if (cursor->at && cursor->at < cursor->end)
		return *cursor->at++;
	cursor->overrun = true;
	return 0;
}

static inline uint64_t read_leb128(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;
	size_t shift = 0;
	uint8_t byte;

	do {
		byte = read_byte(cursor);
		if (shift < 64)
			value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);
	return is_signed && shift < 64 && (byte & 0x40) ? value | UINT64_MAX << shift : value;
}

static inline uint64_t read_uleb(struct cursor *cursor)
{
	return read_leb128(cursor, false);
}

static inline void write_uleb(struct buffer *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_add_char(out, (char)(value | 0x80));
	buffer_add_char(out, (char)value);
}

static inline void write_sleb(struct buffer *out, int64_t value)
{
	for (; value < -0x40 || value >= 0x40; value >>= 7)
		buffer_add_char(out, (char)(value | 0x80));
	buffer_add_char(out, (char)(value & 0x7f));
}

/* An address or an offset. Any size but 1, 2, 4 or 8 overruns. */
static inline uint64_t read_sized(struct cursor *cursor, size_t size)
{
	switch (size) {
	case 1:
		return read_byte(cursor);
	case 2:
		return cursor_u16(cursor);
	case 4:
		return cursor_u32(cursor);
	case 8:
		return cursor_u64(cursor);
	default:
		cursor_take(cursor, UINT64_MAX, 1);
		return 0;
	}
}

/* The empty string, with an overrun, if it has no end. */
static inline const char *read_string(struct cursor *cursor)
{
	size_t left = cursor_left(cursor);
	size_t length = left ? strnlen((const char *)cursor->at, left) : 0;
	const uint8_t *text = cursor_take(cursor, length + 1, 1);

	return text ? (const char *)text : "";
}

static inline struct cursor cursor_from(struct cursor section, uint64_t offset)
{
	if (offset)
		cursor_take(&section, offset, 1);
	return section;
}
