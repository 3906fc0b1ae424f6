/* Writes the wire format of Protocol Buffers. A nested message is built in a buffer of its own. */
#pragma once

#include "base/buffer.h"

enum {
	PROTOBUF_VARINT = 0,
	PROTOBUF_LENGTH_PREFIXED = 2,
	PROTOBUF_LONGEST_VARINT = 10
};

/* With no field number: an item of a packed list. A negative number is its two's complement. */
static inline void protobuf_varint(struct buffer *out, uint64_t value)
{
	vec_reserve(out->pool, out, PROTOBUF_LONGEST_VARINT);
	for (; value >= 0x80; value >>= 7)
		out->items[out->count++] = (char)(value | 0x80);
	out->items[out->count++] = (char)value;
}

/* Zero is what a missing field means, and is left out. */
static inline void protobuf_number(struct buffer *out, unsigned field, uint64_t value)
{
	if (!value)
		return;
	protobuf_varint(out, field << 3 | PROTOBUF_VARINT);
	protobuf_varint(out, value);
}

/* A message, a packed list or a string. Empties `part`, so that it can be used again. */
static inline void protobuf_nest(struct buffer *out, unsigned field, struct buffer *part)
{
	protobuf_varint(out, field << 3 | PROTOBUF_LENGTH_PREFIXED);
	protobuf_varint(out, part->count);
	buffer_add(out, part->items, part->count);
	part->count = 0;
}
