/* The text of a source file, in lines. It never changes, so any thread may read it. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

enum {
	SOURCE_MAX_BYTES = 64 << 20,
	SOURCE_MAX_LINES = 4 << 20,
};

/* As for compilers, LF, CRLF and a lone CR each end a line, and the last line needs no end. */
struct source_text {
	const char *bytes; /* as given, in any encoding that extends ASCII */
	size_t size;
	uint64_t hash;
	uint32_t line_count;
	const uint32_t *starts; /* the offset of each line, and then `size` */
};

/* Not followed by a zero byte, and not always valid UTF-8. */
struct source_line {
	const char *bytes;
	size_t size;
};

/* Lines count from 1. Has no line end and no byte order mark. Empty if there is no such line. */
struct source_line source_text_line(const struct source_text *text, uint32_t line);
/* Likewise, less trailing white space: what counts when lines are compared. */
struct source_line source_text_trimmed_line(const struct source_text *text, uint32_t line);

static inline bool source_is_space(char byte)
{
	return byte == ' ' || byte == '\t' || byte == '\f' || byte == '\v';
}

static inline struct source_line source_line_unindented(struct source_line line)
{
	while (line.size && source_is_space(*line.bytes))
		line = (struct source_line){line.bytes + 1, line.size - 1};
	return line;
}

/* Copies the bytes; `name` is for errors. The text lasts as long as `pool`. */
struct error *source_text_from_buffer(struct pool *pool, const char *name, const char *bytes,
				      size_t size, const struct source_text **out);
/* The file as it is now. A repeat costs one stat. The text lasts as long as `pool`. */
struct error *source_text_from_file(struct pool *pool, const char *path,
				    const struct source_text **out);

/* Line ends make no difference, as git may change them in a checkout. */
bool source_text_equals(const struct source_text *a, const struct source_text *b);
/* Whether the text has this checksum, as it is or with other line ends. */
bool source_text_has_md5(const struct source_text *text, const uint8_t md5[16]);
/* From 0 to 1: how much of the two texts lies in lines that both have. For renamed files. */
double source_text_similarity(struct pool *pool, const struct source_text *a,
			      const struct source_text *b);
