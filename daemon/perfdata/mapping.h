/* A recording's file in memory. Touch it only inside guard_run_mapped(). */
#pragma once

#include "perfdata/recording.h"

struct mapping {
	const uint8_t *bytes;
	size_t size;
};

/* Maps the file as it was when it was opened, until the pool goes. */
struct error *mapping_create(struct pool *pool, const struct recording_part *part,
			     struct mapping *out);
/* Gives back the pages of bytes that have been read. They stay readable. */
void mapping_release(const uint8_t *from, const uint8_t *to);
