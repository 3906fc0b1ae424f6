/* Compresses piece by piece, so that the whole is never held uncompressed. */
#pragma once

#include "base/buffer.h"

struct gzip;

/* It goes with the pool of `out`. */
struct gzip *gzip_create(struct buffer *out);
/* Empties `piece`. After the last one, `out` holds a whole gzip file. */
void gzip_take(struct gzip *gzip, struct buffer *piece, bool is_last);
