#include "symbols/code/branches.h"

#include "symbols/code/decode.h"

enum branch_kind branch_to_symbol(struct pool *pool, struct binary *binary, uint32_t from,
				  uint32_t to)
{
	SCRATCH_POOL(scratch, pool);
	uint64_t target = binary_symbol(binary, to)->start;
	enum branch_kind found = BRANCH_NONE;
	decoded_vec instructions = {0};

	error_free(decode_symbol(scratch, binary, from, DECODE_TO_COMPARE, &instructions));
	vec_each (instruction, &instructions) {
		if (!instruction->reference_count ||
		    instruction->references->kind != REFERENCE_BRANCH ||
		    instruction->references->target != target)
			continue;
		if (instruction->is_call)
			return BRANCH_CALL;
		found = BRANCH_JUMP;
	}
	return found;
}
