/* The length of an x86 instruction that is too new for the disassembler. */
#pragma once

#include "base/common.h"

/* For 64-bit code. */
bool x86_is_evex(const uint8_t *bytes, size_t size);
/* 1 if the bytes begin no such instruction. Can be more than `size`. */
size_t x86_length(const uint8_t *bytes, size_t size);
