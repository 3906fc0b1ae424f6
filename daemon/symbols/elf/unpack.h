/* Decompression of debug sections, `.gnu_debugdata` and kernel modules. */
#pragma once

#include "base/buffer.h"

enum packing {
	PACKING_ZLIB, /* gzip too */
	PACKING_ZSTD,
	PACKING_XZ
};

/* Whether the input unpacked to exactly `size` bytes. */
bool unpack_exactly(enum packing packing, const uint8_t *packed, size_t packed_size, uint8_t *out,
		    size_t size);
/* Unpacks a gzip, zstd or xz file into an empty buffer. False if it is none, damaged or huge. */
bool unpack_file(const uint8_t *packed, size_t packed_size, struct buffer *out);
