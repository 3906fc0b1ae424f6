/* binutils' disassembler, for what capstone cannot decode. */
#pragma once

#include "symbols/code/decode.h"

/* False if no objdump is installed for the machine, or it fails or takes too long. */
bool objdump_decode(struct pool *pool, const struct code *code, decoded_vec *out);
