/* A symbol's instructions, with their places in the source. */
#pragma once

#include "symbols/code/disassemble.h"
#include "symbols/dwarf/functions.h"

struct code_listing {
	instruction_vec instructions;
	struct inline_chain *chains; /* by instruction */
	const char *failure;	     /* why there are no instructions, or NULL */
};

/* Made on first use, under `pool`, and then kept with the binary. Any thread. */
const struct code_listing *code_listing_of(struct pool *pool, struct binary *binary,
					   uint32_t symbol);
/* The index of the instruction that holds the address, or NO_ID. */
uint32_t code_listing_find(const struct code_listing *listing, uint64_t address);
