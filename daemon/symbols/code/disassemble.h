/* Machine code as text. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "symbols/binary.h"

struct instruction {
	uint64_t address;
	uint32_t size;
	bool is_call;
	const char *text; /* AT&T syntax on x86, as perf annotate; targets are named */
};

typedef VEC(struct instruction) instruction_vec;

/* Appends instructions that cover the whole symbol, in order. Fails if its code is not at hand. */
struct error *disassemble_symbol(struct pool *pool, struct binary *binary, uint32_t symbol,
				 instruction_vec *out);
