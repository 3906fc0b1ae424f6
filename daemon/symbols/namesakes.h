/* An index of a binary's symbols: those whose names give one key are in one list, by address. */
#pragma once

#include "base/idmap.h"
#include "symbols/binary.h"

/* `scratch` is for what the key is worked out with. */
typedef uint64_t namesake_key(struct pool *scratch, const char *linkage_name);

struct namesakes {
	struct idmap first; /* by key */
	uint32_t *next;	    /* by symbol; NO_ID ends a list */
};

struct namesakes *namesakes_create(struct pool *pool, struct binary *binary, namesake_key *key_of);
/* The index by name_stable_length(), which is made on first use and kept with the binary. */
const struct namesakes *namesakes_by_stem(struct binary *binary);
/* In that index, the first symbol of the name's list, or NO_ID. */
uint32_t namesakes_first(const struct namesakes *namesakes, const char *linkage_name);
