/* The identity that a linker gives a binary. */
#pragma once

#include "base/common.h"

enum {
	BUILD_ID_MAX = 20
};

/* Bytes past `size` are zero. Size 0 means that there is none. A longer id is cut, as perf does. */
struct build_id {
	uint8_t size;
	uint8_t bytes[BUILD_ID_MAX];
};

static inline struct build_id build_id_from(const void *bytes, size_t size)
{
	static const uint8_t zeros[BUILD_ID_MAX];
	struct build_id id = {.size = (uint8_t)LESSER(size, BUILD_ID_MAX)};

	memcpy(id.bytes, bytes, id.size);
	if (memcmp(id.bytes, zeros, BUILD_ID_MAX) == 0)
		id.size = 0;
	return id;
}

/* Sizes do not count: an old perf pads every id to 20 bytes. False if either has none. */
static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->size && b->size && memcmp(a->bytes, b->bytes, BUILD_ID_MAX) == 0;
}

struct build_id_text {
	char text[2 * BUILD_ID_MAX + 1];
};

static inline struct build_id_text build_id_format(const struct build_id *id)
{
	struct build_id_text hex = {{0}};

	for (size_t i = 0; i < id->size; i++) {
		hex.text[2 * i] = "0123456789abcdef"[id->bytes[i] >> 4];
		hex.text[2 * i + 1] = "0123456789abcdef"[id->bytes[i] & 15];
	}
	return hex;
}
