/* The framing of records. */
#pragma once

#include "perfdata/format.h"

struct record {
	uint32_t type;
	uint16_t misc;
	struct cursor body;
};

enum framing {
	FRAMING_WHOLE,
	FRAMING_PARTIAL, /* the bytes end inside the record */
	FRAMING_GARBAGE, /* this is no record */
};

/* Steps over one record, and over a payload that follows it. Moves only past a whole record. */
__attribute__((always_inline)) static inline enum framing record_next(struct cursor *stream,
								      struct record *record)
{
	size_t left = cursor_left(stream);
	bool swapped = stream->swapped;

	if (left < RECORD_HEADER_SIZE)
		return FRAMING_PARTIAL;
	uint32_t type = load_u32(stream->at, swapped);
	uint16_t misc = load_u16(stream->at + 4, swapped);
	size_t size = load_u16(stream->at + 6, swapped);

	if (__builtin_expect(type - 1 >= RECORD_TYPES_END - 1, 0)) {
		if (type - RECORD_SIMPLEPERF >= RECORD_TYPES_END)
			return FRAMING_GARBAGE;
		size |= (size_t)misc << 16;
	}
	if (size < RECORD_HEADER_SIZE)
		return FRAMING_GARBAGE;
	if (size > left)
		return FRAMING_PARTIAL;
	*record = (struct record){
		type, misc, {stream->at + RECORD_HEADER_SIZE, stream->at + size, swapped, false}};
	if (__builtin_expect(type == RECORD_AUXTRACE || type == RECORD_TRACING_DATA, 0)) {
		struct cursor body = record->body;
		uint64_t payload = type == RECORD_AUXTRACE
					   ? cursor_u64(&body)
					   : ((uint64_t)cursor_u32(&body) + 7) & ~UINT64_C(7);

		if (payload > left - size)
			return FRAMING_PARTIAL;
		size += payload;
	}
	stream->at += size;
	return FRAMING_WHOLE;
}

static inline bool record_is_compressed(const struct record *record)
{
	return record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2;
}
