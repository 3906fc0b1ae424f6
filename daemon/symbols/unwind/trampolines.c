/*
 * Every trampoline is a copy of one stub that takes eight bytes of stack, calls the interpreter,
 * gives the bytes back and returns. Only a jitdump describes it, but its size tells all.
 */
#include "symbols/unwind/trampolines.h"

#include "symbols/jit/jit_sources.h"

enum {
	/* sub $8, %rsp; call *%rcx; add $8, %rsp; ret */
	SIZE_WITHOUT_FRAME_POINTER = 11,
	/* push %rbp; mov %rsp, %rbp; call *%rcx; pop %rbp; ret */
	SIZE_WITH_FRAME_POINTER = 8,
	/* A build that protects its control flow puts this instruction first. */
	SIZE_OF_ENDBR = 4,
};

#define CALL_RULE(frame_size, ...)                                                           \
	{                                                                                    \
		.kind = RULE_CALL,                                                           \
		.cfa = {.origin = FROM_REGISTER, .source = X86_64_SP, .offset = frame_size}, \
		.return_address = {.origin = FROM_CFA, .in_memory = true, .offset = -8},     \
		__VA_ARGS__                                                                  \
	}

const struct frame_rule *trampoline_rule_at(struct binary *binary, uint64_t address)
{
	static const struct recovery saved_frame_pointer = {
		.target = X86_64_FP, .origin = FROM_CFA, .in_memory = true, .offset = -16};
	static const struct frame_rule without_frame = CALL_RULE(8), plain = CALL_RULE(16),
				       with_frame_pointer = CALL_RULE(
					       16, .saved_count = 1, .saved = &saved_frame_pointer);
	uint32_t index = binary_is_jit(binary) && jit_is_of_python(binary)
				 ? binary_symbol_at(binary, address)
				 : NO_ID;

	if (index == NO_ID)
		return NULL;
	const struct symbol *symbol = binary_symbol(binary, index);
	uint64_t first = symbol->size > SIZE_WITHOUT_FRAME_POINTER ? SIZE_OF_ENDBR : 0;
	uint64_t size = symbol->size - first, offset = address - symbol->start;

	if (size != SIZE_WITHOUT_FRAME_POINTER && size != SIZE_WITH_FRAME_POINTER)
		return NULL;
	if (offset <= first || offset + 1 == symbol->size)
		return &without_frame;
	return size == SIZE_WITH_FRAME_POINTER ? &with_frame_pointer : &plain;
}
