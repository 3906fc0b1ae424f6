#include "perfdata/spool.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>

#include "perfdata/sample.h"
#include "perfdata/writer.h"

enum {
	READ_SIZE = 1 << 20,
	/* The spool competes with the recorded program, so speed counts for more than size. */
	COMPRESSION_LEVEL = -1,
};

struct spool {
	struct pool *pool;
	int output;
	ZSTD_CStream *stream;
	struct buffer records; /* that wait to be compressed */
	bool has_header;
	struct header header;
	uint8_t packed[UINT16_MAX];
};

struct error *spool_open(struct pool *pool, int fd, struct recording **out)
{
	TRY(recording_open(pool, pool_printf(pool, "/proc/self/fd/%d", fd), out));
	(*out)->is_spool = true;
	return NULL;
}

static struct error *compress_records(struct spool *spool)
{
	ZSTD_inBuffer input = {spool->records.items, spool->records.count, 0};

	for (size_t left = input.size; left;) {
		ZSTD_outBuffer output = {spool->packed, sizeof(spool->packed), RECORD_HEADER_SIZE};

		left = ZSTD_compressStream2(spool->stream, &output, &input, ZSTD_e_flush);
		if (ZSTD_isError(left))
			return error_new(ERROR_MEMORY, "cannot compress the records: %s",
					 ZSTD_getErrorName(left));
		writer_set_record_header(spool->packed, RECORD_COMPRESSED, 0, output.pos);
		TRY(writer_put(spool->output, spool->packed, output.pos));
	}
	spool->records.count = 0;
	return NULL;
}

/* perf describes all its events before the first sample. */
static struct error *need_header(struct spool *spool)
{
	struct recording *recording;

	if (spool->has_header)
		return NULL;
	spool->has_header = true;
	TRY(spool_open(spool->pool, spool->output, &recording));
	return header_read(spool->pool, recording, &spool->header);
}

/* The copy is its size, so many bytes, and the number of those that were filled. */
static void add_without_padding(struct buffer *out, struct record record,
				const struct sample *sample)
{
	const uint8_t *start = record.body.at - RECORD_HEADER_SIZE;
	const uint8_t *rest = sample->stack + load_u64(sample->stack - 8, false);
	uint64_t kept = LESSER(sample->stack_size / 8 * 8 + 8, (size_t)(rest - sample->stack));
	size_t at = out->count;

	buffer_add(out, start, (size_t)(sample->stack - 8 - start));
	buffer_add(out, &kept, sizeof(kept));
	buffer_add(out, sample->stack, kept);
	buffer_add(out, rest, (size_t)(record.body.end - rest));
	writer_set_record_header(out->items + at, record.type, record.misc, out->count - at);
}

/* `end` is where the record ends, with any payload that follows it. */
static struct error *take_record(struct spool *spool, struct record record, const uint8_t *end)
{
	const uint8_t *start = record.body.at - RECORD_HEADER_SIZE;
	struct sample sample = {0};

	if (record_is_compressed(&record) || record.type == RECORD_AUXTRACE)
		return error_new(ERROR_UNSUPPORTED,
				 "perf sends compressed records or a hardware trace, which cannot "
				 "be sealed; record with --raw");
	if (spool_is_description(record.type))
		return writer_put(spool->output, start, (size_t)(end - start));
	if (record.type == RECORD_SAMPLE)
		TRY(need_header(spool));
	if (record.type == RECORD_SAMPLE && sample_decode(&spool->header, record.body, &sample) &&
	    sample.stack)
		add_without_padding(&spool->records, record, &sample);
	else
		buffer_add(&spool->records, start, (size_t)(end - start));
	return NULL;
}

/* Leaves the start of a record whose rest is still to come. */
static struct error *take_records(struct spool *spool, struct buffer *unread)
{
	struct cursor records = cursor_over(unread->items, unread->count, false);
	struct record record;
	enum framing framing;

	while ((framing = record_next(&records, &record)) == FRAMING_WHOLE)
		TRY(take_record(spool, record, records.at));
	if (framing == FRAMING_GARBAGE)
		return error_new(ERROR_CORRUPT, "perf wrote something that is not a record");
	unread->count = cursor_left(&records);
	memmove(unread->items, records.at, unread->count);
	return spool->records.count >= READ_SIZE ? compress_records(spool) : NULL;
}

static void free_stream(void *stream)
{
	ZSTD_freeCStream(stream);
}

/* Returns with *got at 0 once the input has ended. */
static struct error *read_more(int input, struct buffer *unread, size_t most, size_t *got)
{
	vec_reserve(unread->pool, unread, most);

	ssize_t size = TEMP_FAILURE_RETRY(read(input, unread->items + unread->count, most));

	if (size < 0)
		return error_errno(errno, "cannot read from perf");
	*got = (size_t)size;
	unread->count += *got;
	return NULL;
}

struct error *spool_fill(struct pool *pool, int input, int output)
{
	struct spool *spool = pool_new(pool, struct spool);
	struct buffer unread = {.pool = pool};
	size_t got = 1;

	spool->pool = spool->records.pool = pool;
	spool->output = output;
	spool->stream = ZSTD_createCStream();
	if (!spool->stream)
		return error_new(ERROR_MEMORY, "out of memory for compression");
	pool_defer(pool, free_stream, spool->stream);
	ZSTD_CCtx_setParameter(spool->stream, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	while (got && unread.count < PIPE_HEADER_SIZE)
		TRY(read_more(input, &unread, PIPE_HEADER_SIZE - unread.count, &got));
	TRY(writer_put(output, unread.items, unread.count));
	for (unread.count = 0; got;) {
		TRY(read_more(input, &unread, READ_SIZE, &got));
		TRY(take_records(spool, &unread));
	}
	return compress_records(spool);
}
