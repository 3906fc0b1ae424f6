/* Tells whether two builds have the same machine code for a function, wherever it was linked. */
#pragma once

#include "symbols/binary.h"

struct fingerprint {
	uint64_t hash;
	uint32_t instructions; /* 0 if the code is not at hand; then the hash means nothing */
};

/*
 * Addresses count by the symbol that they point to, and the symbol's own name does not count. Kept
 * with the binary. Any thread.
 */
struct fingerprint fingerprint_symbol(struct binary *binary, uint32_t symbol);
