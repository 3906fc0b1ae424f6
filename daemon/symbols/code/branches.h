/* Whether the code of one function leads straight to another. */
#pragma once

#include "symbols/binary.h"

enum branch_kind {
	BRANCH_NONE, /* or the code cannot be read */
	BRANCH_JUMP,
	BRANCH_CALL, /* whether or not it also jumps there */
};

/* `from` and `to` are symbols of the binary. Nothing is left in `pool`. */
enum branch_kind branch_to_symbol(struct pool *pool, struct binary *binary, uint32_t from,
				  uint32_t to);
