/* An index of a binary's symbols: those whose names give one key are in one list, by address. */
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
/* The index by name_stable_length(), which is made on first use and kept with the binary. */
const struct namesakes *namesakes_by_stem(struct binary *binary);
/* The first symbol with the name's key, or NO_ID. */
uint32_t namesakes_first(const struct namesakes *namesakes, const char *linkage_name);
