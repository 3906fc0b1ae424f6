/*
 * Holds what `perf record -o -` writes until it can be sealed (profile/seal.h). perf pads each copy
 * of a stack to the same size, so the spool drops the padding and compresses the rest. The result
 * is a recording in pipe mode, in which only the records that describe it are not compressed.
 */
#pragma once

#include "perfdata/record.h"
#include "perfdata/recording.h"

/* Reads `input` to its end. `output` must be an empty regular file. */
struct error *spool_fill(struct pool *pool, int input, int output);
struct error *spool_open(struct pool *pool, int fd, struct recording **out);

/* Whether a record of pipe mode stands for a part of a file's header. */
static inline bool spool_is_description(uint32_t type)
{
	return type == RECORD_ATTR || type == RECORD_FEATURE || type == RECORD_TRACING_DATA;
}
