#include "symbols/jit/jit_archive.h"

#include <endian.h>
#include <zstd.h>

#include "symbols/jit/jitdump.h"

void jit_archive_add(struct buffer *archive, const char *path, int64_t mtime_ns, struct text bytes)
{
	SCRATCH_POOL(scratch, archive->pool);
	struct buffer plain = {.pool = scratch};

	if (jitdump_has_header(bytes))
		jitdump_copy_without_code(bytes, &plain);
	else
		buffer_add(&plain, bytes.at, text_size(bytes));

	size_t room = ZSTD_compressBound(plain.count);
	char *packed = pool_new_array(scratch, char, room);
	size_t size = ZSTD_compress(packed, room, plain.items, plain.count, 1);
	uint64_t heading[] = {htole64((uint64_t)mtime_ns), htole64(strlen(path)), htole64(size)};

	if (ZSTD_isError(size))
		return;
	buffer_add(archive, heading, sizeof(heading));
	buffer_add_text(archive, path);
	buffer_add(archive, packed, size);
}

static struct text take_text(struct cursor *cursor, uint64_t size)
{
	struct cursor part = cursor_split(cursor, size);

	return (struct text){(const char *)part.at, (const char *)part.end};
}

struct archived_file jit_archive_find(struct text archive, const char *path)
{
	if (!text_size(archive))
		return (struct archived_file){0};
	struct cursor rest = cursor_over(archive.at, text_size(archive), htole16(1) != 1);

	while (cursor_left(&rest)) {
		int64_t mtime_ns = (int64_t)cursor_u64(&rest);
		uint64_t path_size = cursor_u64(&rest), size = cursor_u64(&rest);
		struct text own_path = take_text(&rest, path_size), packed = take_text(&rest, size);

		if (text_equals(own_path, path))
			return (struct archived_file){packed, mtime_ns};
	}
	return (struct archived_file){0};
}

struct text jit_archive_unpack(struct pool *pool, struct archived_file file)
{
	unsigned long long size = ZSTD_getFrameContentSize(file.packed.at, text_size(file.packed));

	if (size > JITDUMP_MAX_SIZE)
		return (struct text){0};
	char *bytes = pool_new_array(pool, char, (size_t)size + 1);

	return ZSTD_decompress(bytes, (size_t)size, file.packed.at, text_size(file.packed)) == size
		       ? (struct text){bytes, bytes + size}
		       : (struct text){0};
}
