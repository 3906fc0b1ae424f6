/*
 * A quick test that two functions differ. Functions with equal fingerprints have equal sketches,
 * and a sketch needs no disassembler, so it costs far less.
 */
#pragma once

#include "symbols/binary.h"

/*
 * A hash of the function's short instructions, and of where it calls, jumps and touches memory. It
 * is the same for all code that is not x86-64, and 0 if the code is not at hand. The result is kept
 * with the binary. Any thread.
 */
uint32_t sketch_symbol(struct binary *binary, uint32_t symbol);
