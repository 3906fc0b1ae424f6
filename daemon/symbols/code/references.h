/* Finds the addresses in instructions. It reads their text, and so serves both disassemblers. */
#pragma once

#include "symbols/code/decode.h"

/* Sets `references` and `is_call`. The instructions are those of one symbol, in order. */
void references_find(struct pool *pool, struct binary *binary, decoded_vec *instructions);
/* The text from its mnemonic on, past any x86 prefix such as `notrack`. */
const char *instruction_mnemonic(const struct decoded *instruction);
