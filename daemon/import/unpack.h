/* Gets at the contents of a file that may be gzipped, or text with a byte order mark. */
#pragma once

#include "base/cursor.h"
#include "perfdata/recording.h"

enum {
	UNPACK_HEAD_BYTES = 1 << 16,
	UNPACK_MAX_BYTES = 1 << 30
};

/*
 * The first UNPACK_HEAD_BYTES of the contents, or all of them. A text comes as UTF-8 without a
 * mark. The bytes are in `pool`.
 */
struct error *unpack_head(struct pool *pool, const struct recording_part *part, struct cursor *out);
struct error *unpack_all(struct pool *pool, const struct recording_part *part, struct cursor *out);
