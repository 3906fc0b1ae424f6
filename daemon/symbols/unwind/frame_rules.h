/* How to get from a frame at one address to its caller's: call-frame information, compiled. */
#pragma once

#include "symbols/binary.h"
#include "symbols/unwind/frame_state.h"

/* The CFA is the canonical frame address: the stack pointer as it was before the call. */
enum rule_origin {
	FROM_CFA,
	FROM_REGISTER,
	FROM_EXPRESSION,
};

/* A value is its origin plus the offset, or what the stack holds at that address. */
struct recovery {
	uint8_t target; /* the register that it is for */
	uint8_t origin, source;
	bool in_memory;
	int32_t offset; /* for an expression, the number of its operations */
	const Dwarf_Op *operations;
};

enum rule_kind {
	RULE_NONE,
	RULE_OUTERMOST,
	RULE_CALL,
	RULE_SIGNAL,	  /* the "caller" was interrupted, and did not call */
	RULE_OTHER_STACK, /* the function has left its caller's stack */
};

struct frame_rule {
	enum rule_kind kind;
	uint32_t saved_count;
	struct recovery cfa, return_address;
	const struct recovery *saved; /* the registers that are not listed keep their values */
};

/* Never NULL, and lasts with the binary. Any thread. */
const struct frame_rule *frame_rule_at(struct binary *binary, uint64_t address);
/*
 * Whether a return address is the start of a function, and follows no call. A library of fibers
 * puts such an address at the bottom of each new stack.
 */
bool frame_return_is_planted(struct binary *binary, uint64_t return_address);
/* NULL if the rule leaves the register alone. */
const struct recovery *frame_rule_saved(const struct frame_rule *rule, unsigned number);
