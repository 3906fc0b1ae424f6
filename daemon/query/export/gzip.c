#include "query/export/gzip.h"

#include <zlib.h>

#include "base/guard.h"
#include "base/job.h"

enum {
	LEVEL = 3, /* the best of zlib's quick ones */
	WINDOW_BITS_WITH_GZIP_HEADER = MAX_WBITS + 16,
	MEMORY_LEVEL = 8,
	STEP = 1 << 16
};

struct gzip {
	z_stream stream;
	struct buffer *out;
};

static void end_stream(void *stream)
{
	deflateEnd(stream);
}

struct gzip *gzip_create(struct buffer *out)
{
	struct gzip *gzip = pool_new(out->pool, struct gzip);

	gzip->out = out;
	if (deflateInit2(&gzip->stream, LEVEL, Z_DEFLATED, WINDOW_BITS_WITH_GZIP_HEADER,
			 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		guard_raise(error_new(ERROR_MEMORY, "no memory to compress the profile"));
	pool_defer(out->pool, end_stream, &gzip->stream);
	return gzip;
}

void gzip_take(struct gzip *gzip, struct buffer *piece, bool is_last)
{
	z_stream *stream = &gzip->stream;
	struct buffer *out = gzip->out;
	size_t left = piece->count;

	stream->next_in = (Bytef *)piece->items;
	do {
		uInt offered = (uInt)LESSER(left, STEP);

		job_poll();
		vec_reserve(out->pool, out, STEP);
		stream->avail_in = offered;
		stream->next_out = (Bytef *)out->items + out->count;
		stream->avail_out = STEP;
		deflate(stream, is_last && offered == left ? Z_FINISH : Z_NO_FLUSH);
		left -= offered - stream->avail_in;
		out->count += STEP - stream->avail_out;
	} while (left || !stream->avail_out);
	piece->count = 0;
}
