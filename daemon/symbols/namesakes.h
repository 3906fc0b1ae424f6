/* The symbols of a binary, in lists by a part of their names. */
#pragma once

#include "base/idmap.h"
#include "symbols/binary.h"

struct namesakes {
	uint64_t (*key_of)(const char *linkage_name);
	struct idmap first;
	uint32_t *next; /* by symbol; NO_ID ends a list */
};

struct namesakes *namesakes_create(struct pool *pool, struct binary *binary,
				   uint64_t (*key_of)(const char *linkage_name));
/* By what a rebuild leaves alone: no suffix, version or Rust hash. Kept with the binary. */
const struct namesakes *namesakes_across_builds(struct binary *binary);
/* The first symbol with the name's key, or NO_ID. */
uint32_t namesakes_first(const struct namesakes *namesakes, const char *linkage_name);
