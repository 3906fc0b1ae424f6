#include "symbols/elf/unpack.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/job.h"

enum {
	MAX_FILE_SIZE = 256 << 20,
	MAX_XZ_MEMORY = 128 << 20,
	GZIP_FIRST_BYTE = 0x1f
};

enum unpack_outcome {
	UNPACKED,
	NEEDS_ROOM,
	DAMAGED
};

/* In each of these, `size` is the room at first, and then what was written. */
static enum unpack_outcome unpack_zlib(const uint8_t *packed, size_t packed_size, uint8_t *out,
				       size_t *size)
{
	/* Not zlib itself: every query that names libc's functions waits for this. */
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();

	if (!decompressor)
		return DAMAGED;
	bool is_gzip = packed_size && packed[0] == GZIP_FIRST_BYTE;
	enum libdeflate_result status =
		(is_gzip ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)(
			decompressor, packed, packed_size, out, *size, size);

	libdeflate_free_decompressor(decompressor);
	return status == LIBDEFLATE_SUCCESS		 ? UNPACKED
	       : status == LIBDEFLATE_INSUFFICIENT_SPACE ? NEEDS_ROOM
							 : DAMAGED;
}

static enum unpack_outcome unpack_zstd(const uint8_t *packed, size_t packed_size, uint8_t *out,
				       size_t *size)
{
	*size = ZSTD_decompress(out, *size, packed, packed_size);
	if (!ZSTD_isError(*size))
		return UNPACKED;
	return ZSTD_getErrorCode(*size) == ZSTD_error_dstSize_tooSmall ? NEEDS_ROOM : DAMAGED;
}

static enum unpack_outcome unpack_xz(const uint8_t *packed, size_t packed_size, uint8_t *out,
				     size_t *size)
{
	uint64_t memory = MAX_XZ_MEMORY;
	size_t consumed = 0, room = *size;

	*size = 0;
	lzma_ret status = lzma_stream_buffer_decode(&memory, 0, NULL, packed, &consumed,
						    packed_size, out, size, room);

	return status == LZMA_OK ? UNPACKED : status == LZMA_BUF_ERROR ? NEEDS_ROOM : DAMAGED;
}

static const struct format {
	const char *magic;
	enum unpack_outcome (*unpack)(const uint8_t *, size_t, uint8_t *, size_t *);
} formats[] = {
	[PACKING_ZLIB] = {"\x1f\x8b", unpack_zlib},
	[PACKING_ZSTD] = {"\x28\xb5\x2f\xfd", unpack_zstd},
	[PACKING_XZ] = {"\3757zXZ", unpack_xz},
};

bool unpack_exactly(enum packing packing, const uint8_t *packed, size_t packed_size, uint8_t *out,
		    size_t size)
{
	size_t written = size;

	return formats[packing].unpack(packed, packed_size, out, &written) == UNPACKED &&
	       written == size;
}

static const struct format *format_of(const uint8_t *packed, size_t size)
{
	for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
		if (size >= strlen(format->magic) &&
		    memcmp(packed, format->magic, strlen(format->magic)) == 0)
			return format;
	return NULL;
}

bool unpack_file(const uint8_t *packed, size_t packed_size, struct buffer *out)
{
	const struct format *format = format_of(packed, packed_size);
	enum unpack_outcome outcome = format ? NEEDS_ROOM : DAMAGED;

	for (size_t room = packed_size * 8; outcome == NEEDS_ROOM; room *= 4) {
		size_t size = LESSER(room, MAX_FILE_SIZE);

		job_poll();
		vec_set_capacity(out->pool, out, size);
		outcome = format->unpack(packed, packed_size, (uint8_t *)out->items, &size);
		out->count = outcome == UNPACKED ? size : 0;
		if (room >= MAX_FILE_SIZE)
			break;
	}
	return outcome == UNPACKED;
}
