/* Reads the wire format of Protocol Buffers. Whatever is malformed sets the cursor's `overrun`. */
#pragma once

#include "base/cursor.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_64_BITS = 1,
	WIRE_LENGTH_PREFIXED = 2,
	WIRE_32_BITS = 5
};

struct wire_field {
	uint64_t number;
	enum wire_type type;
	uint64_t value;	     /* of a varint; otherwise 0 */
	struct cursor bytes; /* what follows the tag and any length */
};

static inline uint64_t wire_varint(struct cursor *cursor)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
		uint8_t byte = *cursor->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	cursor->at = cursor->end;
	cursor->overrun = true;
	return 0;
}

/*
 * False at the end of the message. A varint is also in `bytes`, so that a repeated number is read
 * in one way, whether it is packed or not.
 */
static inline bool wire_next(struct cursor *message, struct wire_field *out)
{
	if (message->at == message->end)
		return false;
	uint64_t tag = wire_varint(message);
	const uint8_t *start = message->at;

	*out = (struct wire_field){.number = tag >> 3, .type = (enum wire_type)(tag & 7)};
	if (out->type == WIRE_VARINT) {
		out->value = wire_varint(message);
		out->bytes = cursor_over(start, (size_t)(message->at - start), false);
	} else if (out->type == WIRE_LENGTH_PREFIXED) {
		out->bytes = cursor_split(message, wire_varint(message));
	} else if (out->type == WIRE_64_BITS || out->type == WIRE_32_BITS) {
		out->bytes = cursor_split(message, out->type == WIRE_64_BITS ? 8 : 4);
	} else {
		message->overrun = true;
	}
	message->overrun |= !out->number;
	return !message->overrun;
}

/* Sets values[N] to the varint of field N, for each N below `count`. False if it is malformed. */
static inline bool wire_numbers(struct cursor message, uint64_t *values, size_t count)
{
	struct wire_field field;

	memset(values, 0, count * sizeof(*values));
	while (wire_next(&message, &field))
		if (field.number < count)
			values[field.number] = field.value;
	return !message.overrun;
}
