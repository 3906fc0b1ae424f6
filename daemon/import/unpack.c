#include "import/unpack.h"

#include <errno.h>
#include <iconv.h>
#include <zlib.h>

#include "base/buffer.h"
#include "base/job.h"

enum {
	PIECE_BYTES = 1 << 20,
	GZIP_WINDOW_BITS = 16 + MAX_WBITS
};

static bool begins_with(const struct buffer *bytes, const char *mark)
{
	return bytes->count >= strlen(mark) && memcmp(bytes->items, mark, strlen(mark)) == 0;
}

static struct error *read_more(const struct recording_part *part, uint64_t offset, size_t most,
			       struct buffer *out)
{
	size_t size = LESSER(most, part->file.identity.size - offset);

	vec_reserve(out->pool, out, size + 1);
	TRY(file_read(&part->file, part->path, offset, size, out->items + out->count));
	out->count += size;
	return NULL;
}

static void end_inflating(void *stream)
{
	inflateEnd(stream);
}

/* A file can have several gzip members in a row, as `cat` makes of several files. */
static struct error *inflate_file(const struct recording_part *part, size_t most,
				  struct buffer *out)
{
	SCRATCH_POOL(scratch, out->pool);
	z_stream *stream = pool_new(scratch, z_stream);
	struct buffer input = {.pool = scratch};
	uint64_t offset = 0, size = part->file.identity.size;
	int status = inflateInit2(stream, GZIP_WINDOW_BITS);

	pool_defer(scratch, end_inflating, stream);
	while (status == Z_OK && out->count < most) {
		size_t room = LESSER(most - out->count, (size_t)PIECE_BYTES);

		if (!stream->avail_in) {
			job_progress("load", part->path, offset, size);
			input.count = 0;
			TRY(read_more(part, offset, room, &input));
			offset += input.count;
			stream->next_in = (Bytef *)input.items;
			stream->avail_in = (uInt)input.count;
		}
		job_poll();
		if (out->capacity - out->count < room)
			vec_set_capacity(
				out->pool, out,
				LESSER(most, vec_grown_capacity(out->capacity, out->count + room)));
		stream->next_out = (Bytef *)out->items + out->count;
		stream->avail_out = (uInt)room;
		status = inflate(stream, Z_NO_FLUSH);
		out->count += room - stream->avail_out;
		if (status == Z_STREAM_END && (stream->avail_in || offset < size))
			status = inflateReset(stream);
	}
	if (status == Z_OK || status == Z_STREAM_END)
		return NULL;
	if (status == Z_MEM_ERROR)
		return error_errno(ENOMEM, "cannot unpack %s", part->path);
	if (status == Z_BUF_ERROR)
		return error_new(ERROR_CORRUPT,
				 "%s is cut off inside its gzip data; copy or fetch it again",
				 part->path);
	return error_new(ERROR_CORRUPT, "%s has damaged gzip data (%s); copy or fetch it again",
			 part->path, stream->msg ? stream->msg : "no reason given");
}

/* PowerShell saves the output of a program as UTF-16. */
static struct error *convert_utf16(const char *path, bool is_whole, struct buffer *text)
{
	size_t left = text->count, size = left * 2, room = size;
	char *from = text->items, *converted = pool_array(text->pool, size, 1), *to = converted;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");

	if ((intptr_t)converter == -1)
		return error_errno(errno, "cannot convert %s from UTF-16", path);
	iconv(converter, &from, &left, &to, &room);
	iconv_close(converter);
	if (left && is_whole)
		return error_new(
			ERROR_CORRUPT,
			"%s begins as UTF-16, but is not from byte %zu on; save it as UTF-8", path,
			text->count - left);
	*text = (struct buffer){text->pool, converted, size - room, size};
	return NULL;
}

static struct error *too_large(const char *path)
{
	return error_make_permanent(
		error_new(ERROR_LIMIT,
			  "%s holds more than %d MiB, the most that is read of a profile that is "
			  "not perf's; make one of a shorter time, or with fewer labels",
			  path, UNPACK_MAX_BYTES >> 20));
}

/* gzip ends with the size of its last member, which spares the unpacking of most large files. */
static struct error *check_size(const struct recording_part *part, bool is_gzip)
{
	enum {
		BEST_GZIP_RATIO = 1032
	};
	uint64_t size = part->file.identity.size;
	uint8_t end[4] = {0};

	if (is_gzip && size >= sizeof(end))
		TRY(file_read(&part->file, part->path, size - sizeof(end), sizeof(end), end));
	uint64_t stated = load_u32(end, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);

	if (size > UNPACK_MAX_BYTES)
		return too_large(part->path);
	/* The end of a file that was cut off is no size, and seldom one that its length allows. */
	if (stated > UNPACK_MAX_BYTES && stated / BEST_GZIP_RATIO < size)
		return error_wrap(too_large(part->path), "unless it is cut off");
	return NULL;
}

static struct error *unpack(struct pool *pool, const struct recording_part *part, bool is_whole,
			    struct cursor *out)
{
	size_t most = is_whole ? (size_t)UNPACK_MAX_BYTES + 1 : UNPACK_HEAD_BYTES;
	struct buffer bytes = {.pool = pool};

	TRY(read_more(part, 0, 2, &bytes));
	bool is_gzip = begins_with(&bytes, "\x1f\x8b");

	if (is_whole)
		TRY(check_size(part, is_gzip));
	bytes.count = 0;
	TRY(is_gzip ? inflate_file(part, most, &bytes) : read_more(part, 0, most, &bytes));
	if (bytes.count > UNPACK_MAX_BYTES)
		return too_large(part->path);
	if (begins_with(&bytes, "\xff\xfe") || begins_with(&bytes, "\xfe\xff"))
		TRY(convert_utf16(part->path, is_whole, &bytes));
	*out = cursor_over(bytes.items, bytes.count, false);
	if (begins_with(&bytes, "\xef\xbb\xbf"))
		cursor_take(out, 3, 1);
	return NULL;
}

struct error *unpack_head(struct pool *pool, const struct recording_part *part, struct cursor *out)
{
	return unpack(pool, part, false, out);
}

struct error *unpack_all(struct pool *pool, const struct recording_part *part, struct cursor *out)
{
	return unpack(pool, part, true, out);
}
