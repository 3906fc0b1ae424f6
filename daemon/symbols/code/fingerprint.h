/* Tells whether two builds have the same machine code for a function, wherever it was linked. */
#pragma once

#include "symbols/binary.h"

/* A function that the code calls or points to. */
struct callee {
	uint64_t name;	 /* as a hash */
	uint32_t symbol; /* NO_ID if its code is in another binary */
};

struct fingerprint {
	uint64_t hash;
	uint64_t shape; /* the same without the names of the callees */
	const struct callee *callees;
	uint32_t callee_count;
	uint32_t instructions; /* 0 if the code is not at hand; then the hash means nothing */
};

/*
 * An address in the code is hashed as the name of the symbol that it points to. The function's own
 * name is left out. The result is kept with the binary. Any thread.
 */
struct fingerprint fingerprint_symbol(struct binary *binary, uint32_t symbol);
/* Whether two functions have equal code, and likewise any of their callees that differ in name. */
bool fingerprints_equal_but_for_names(struct pool *pool, struct binary *old_binary,
				      uint32_t old_symbol, struct binary *new_binary,
				      uint32_t new_symbol);
