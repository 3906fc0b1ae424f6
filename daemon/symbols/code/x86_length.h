/* Measures x86 instructions where the disassembler is too old for them, or too slow. */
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

/* All the encodings of one instruction are of one kind. */
enum x86_kind {
	X86_MAY_BE_PADDING,
	X86_OTHER,
	X86_WITH_MEMORY,
	X86_CALL,
	X86_JUMP,
	X86_CONDITIONAL_JUMP,
	X86_INDIRECT_JUMP,
	X86_RELATIVE, /* any other with an operand that is relative to its address */
};

struct x86_step {
	size_t length; /* 0 if the bytes begin no instruction; can be more than their size */
	enum x86_kind kind;
};

/* For any instruction of 64-bit code. */
struct x86_step x86_step_over(const uint8_t *bytes, size_t size);
