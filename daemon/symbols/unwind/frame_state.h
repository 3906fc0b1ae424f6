/* What is known of one frame during a walk: some registers, and the copy of the stack. */
#pragma once

#include <elfutils/libdw.h>

#include "base/cursor.h"

/* DWARF's numbers. */
enum {
	X86_64_FP = 6,
	X86_64_SP = 7,
	X86_64_PC = 16,
	ARM64_FP = 29,
	ARM64_LR = 30,
	ARM64_SP = 31,
	ARM64_PC = 32,
	REGISTER_COUNT = 33,
};

struct frame_state {
	uint64_t registers[REGISTER_COUNT];
	uint64_t known; /* a bit for each register */
	const uint8_t *stack;
	uint64_t stack_start, stack_size;
	bool ran_out; /* a read has missed the copy */
};

static inline bool frame_register(const struct frame_state *state, uint64_t number, uint64_t *value)
{
	if (number >= REGISTER_COUNT || !(state->known >> number & 1))
		return false;
	*value = state->registers[number];
	return true;
}

static inline void frame_set_register(struct frame_state *state, unsigned number, uint64_t value)
{
	state->registers[number] = value;
	state->known |= (uint64_t)1 << number;
}

static inline bool frame_read(struct frame_state *state, uint64_t address, uint64_t *value)
{
	uint64_t offset = address - state->stack_start;

	if (offset >= state->stack_size || state->stack_size - offset < sizeof(*value)) {
		state->ran_out = true;
		return false;
	}
	*value = load_u64(state->stack + offset, false);
	return true;
}

/* Runs a DWARF expression of call-frame information. False if it is damaged or needs too much. */
bool frame_evaluate(struct frame_state *state, const Dwarf_Op *operations, size_t count,
		    uint64_t cfa, uint64_t *result);
