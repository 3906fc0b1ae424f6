#include <dwarf.h>

#include "symbols/unwind/frame_state.h"

enum {
	MAX_VALUES = 32,
	MAX_STEPS = 512, /* an expression can branch backwards */
};

struct evaluator {
	struct frame_state *state;
	uint64_t cfa;
	uint64_t values[MAX_VALUES];
	size_t count;
	bool failed;
};

static void push(struct evaluator *evaluator, uint64_t value)
{
	if (evaluator->count < MAX_VALUES)
		evaluator->values[evaluator->count++] = value;
	else
		evaluator->failed = true;
}

static uint64_t peek(struct evaluator *evaluator, uint64_t depth)
{
	if (depth < evaluator->count)
		return evaluator->values[evaluator->count - 1 - depth];
	evaluator->failed = true;
	return 0;
}

static uint64_t pop(struct evaluator *evaluator)
{
	uint64_t value = peek(evaluator, 0);

	evaluator->count -= evaluator->count > 0;
	return value;
}

static void push_register(struct evaluator *evaluator, uint64_t number, uint64_t offset)
{
	uint64_t value = 0;

	evaluator->failed |= !frame_register(evaluator->state, number, &value);
	push(evaluator, value + offset);
}

static void dereference(struct evaluator *evaluator, uint64_t size)
{
	uint64_t value = 0;

	evaluator->failed |= !frame_read(evaluator->state, pop(evaluator), &value);
	push(evaluator, size < 8 ? value & ~(UINT64_MAX << size * 8) : value);
}

/* Moves the top value below the next `depth`. */
static void sink(struct evaluator *evaluator, size_t depth)
{
	uint64_t top = peek(evaluator, 0);

	if (depth >= evaluator->count) {
		evaluator->failed = true;
		return;
	}
	uint64_t *place = &evaluator->values[evaluator->count - 1 - depth];

	memmove(place + 1, place, depth * sizeof(*place));
	*place = top;
}

static uint64_t combine(struct evaluator *evaluator, uint8_t atom, uint64_t left, uint64_t right)
{
	int order = COMPARE((int64_t)left, (int64_t)right);

	switch (atom) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_shra:
		return (uint64_t)((int64_t)left >> LESSER(right, 63));
	case DW_OP_eq:
		return order == 0;
	case DW_OP_ne:
		return order != 0;
	case DW_OP_lt:
		return order < 0;
	case DW_OP_le:
		return order <= 0;
	case DW_OP_gt:
		return order > 0;
	case DW_OP_ge:
		return order >= 0;
	default:
		break;
	}
	if (atom == DW_OP_mod && right)
		return left % right;
	if (atom == DW_OP_div && right)
		return right == UINT64_MAX ? -left : (uint64_t)((int64_t)left / (int64_t)right);
	evaluator->failed = true;
	return 0;
}

/* False if the operation is not one that only adds a value. */
static bool run_push(struct evaluator *evaluator, const Dwarf_Op *operation)
{
	uint8_t atom = operation->atom;

	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		push(evaluator, (uint64_t)atom - DW_OP_lit0);
	else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		push(evaluator, operation->number);
	else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
		push_register(evaluator, (uint64_t)atom - DW_OP_breg0, operation->number);
	else if (atom == DW_OP_bregx)
		push_register(evaluator, operation->number, operation->number2);
	else if (atom == DW_OP_call_frame_cfa)
		push(evaluator, evaluator->cfa);
	else if (atom == DW_OP_dup || atom == DW_OP_over)
		push(evaluator, peek(evaluator, atom == DW_OP_over));
	else if (atom == DW_OP_pick)
		push(evaluator, peek(evaluator, operation->number));
	else
		return false;
	return true;
}

static void run_change(struct evaluator *evaluator, const Dwarf_Op *operation)
{
	uint64_t top;

	switch (operation->atom) {
	case DW_OP_nop:
		break;
	case DW_OP_drop:
		pop(evaluator);
		break;
	case DW_OP_swap:
	case DW_OP_rot:
		sink(evaluator, operation->atom == DW_OP_rot ? 2 : 1);
		break;
	case DW_OP_deref:
	case DW_OP_deref_size:
		dereference(evaluator, operation->atom == DW_OP_deref ? 8 : operation->number);
		break;
	case DW_OP_plus_uconst:
		push(evaluator, pop(evaluator) + operation->number);
		break;
	case DW_OP_not:
		push(evaluator, ~pop(evaluator));
		break;
	case DW_OP_neg:
	case DW_OP_abs:
		top = pop(evaluator);
		push(evaluator, operation->atom == DW_OP_neg || (int64_t)top < 0 ? -top : top);
		break;
	default:
		top = pop(evaluator);
		push(evaluator, combine(evaluator, operation->atom, pop(evaluator), top));
	}
}

/* A branch counts bytes, from the end of its own three. */
static size_t branch_target(const Dwarf_Op *operations, size_t count, const Dwarf_Op *branch)
{
	uint64_t offset = branch->offset + 3 + (uint64_t)(int16_t)branch->number;
	size_t at = 0;

	while (at < count && operations[at].offset != offset)
		at++;
	return at;
}

bool frame_evaluate(struct frame_state *state, const Dwarf_Op *operations, size_t count,
		    uint64_t cfa, uint64_t *result)
{
	struct evaluator evaluator = {.state = state, .cfa = cfa};

	for (size_t at = 0, steps = 0; at < count && !evaluator.failed; steps++) {
		const Dwarf_Op *operation = &operations[at++];

		if (steps == MAX_STEPS)
			return false;
		if (operation->atom == DW_OP_skip || operation->atom == DW_OP_bra) {
			if (operation->atom == DW_OP_skip || pop(&evaluator))
				at = branch_target(operations, count, operation);
		} else if (!run_push(&evaluator, operation)) {
			run_change(&evaluator, operation);
		}
	}
	*result = pop(&evaluator);
	return !evaluator.failed;
}
