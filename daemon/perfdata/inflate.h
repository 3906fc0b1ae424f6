/* The one zstd stream that the compressed records of a file carry between them. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "perfdata/record.h"

struct inflater;

struct inflater *inflater_create(struct pool *pool);
/* Copies in the next compressed record. Call it only when inflater_has_more() is false. */
void inflater_feed(struct inflater *inflater, struct record record);
bool inflater_has_more(const struct inflater *inflater);
/* Appends up to `room` bytes. False if the stream is damaged. */
bool inflater_drain(struct inflater *inflater, struct buffer *out, size_t room);
