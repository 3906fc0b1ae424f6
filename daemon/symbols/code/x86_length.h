/* The length and the memory operand of an x86 instruction that is too new for the disassembler. */
#pragma once

#include "base/common.h"

/* For 64-bit code. */
bool x86_is_evex(const uint8_t *bytes, size_t size);

struct x86_layout {
	size_t length; /* 1 if the bytes begin no such instruction; can be more than their size */
	size_t displacement_at; /* of four bytes that 64-bit code adds to %rip; 0 if there are none
				 */
	uint32_t access_size;	/* at most this many bytes are read there */
};

struct x86_layout x86_layout_of(const uint8_t *bytes, size_t size);
