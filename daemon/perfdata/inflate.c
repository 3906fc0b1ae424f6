#include "perfdata/inflate.h"

#include <zstd.h>

#include "base/guard.h"

struct inflater {
	ZSTD_DStream *stream;
	ZSTD_inBuffer input;
	bool output_was_full;
	/* zstd gets a copy, so that a file that shrinks never faults inside it. */
	uint8_t payload[UINT16_MAX];
};

static void free_stream(void *stream)
{
	ZSTD_freeDStream(stream);
}

struct inflater *inflater_create(struct pool *pool)
{
	struct inflater *inflater = pool_new(pool, struct inflater);

	inflater->stream = ZSTD_createDStream();
	if (!inflater->stream)
		guard_raise(error_new(ERROR_MEMORY, "out of memory for decompression"));
	pool_defer(pool, free_stream, inflater->stream);
	return inflater;
}

void inflater_feed(struct inflater *inflater, struct record record)
{
	struct cursor payload = record.body;

	if (record.type == RECORD_COMPRESSED2) {
		uint64_t size = cursor_u64(&record.body);

		payload = cursor_split(&record.body, LESSER(size, cursor_left(&record.body)));
	}
	if (payload.at)
		memcpy(inflater->payload, payload.at, cursor_left(&payload));
	inflater->input = (ZSTD_inBuffer){inflater->payload, cursor_left(&payload), 0};
}

bool inflater_has_more(const struct inflater *inflater)
{
	return inflater->input.pos < inflater->input.size || inflater->output_was_full;
}

bool inflater_drain(struct inflater *inflater, struct buffer *out, size_t room)
{
	vec_reserve(out->pool, out, room);

	ZSTD_outBuffer output = {out->items + out->count, room, 0};
	size_t status = ZSTD_decompressStream(inflater->stream, &output, &inflater->input);

	out->count += output.pos;
	inflater->output_was_full = output.pos == room;
	return !ZSTD_isError(status);
}
