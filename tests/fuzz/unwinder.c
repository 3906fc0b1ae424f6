/* The input is a snapshot of fixed size, and then the ELF file whose code it ran. */
#include <elf.h>

#include "base/guard.h"
#include "symbols/dwarf/functions.h"
#include "symbols/find/claim.h"
#include "symbols/unwind/unwind.h"
#include "tests/fuzz/target.h"

enum {
	MAX_FRAMES = 64,
	STARTS = 24,
	X86_64_PC = 8,
	ARM64_PC = 32,
};

/* seeds.py writes this too. */
struct head {
	uint64_t register_mask, registers[64];
	uint16_t stack_size, stride, unused[2];
	uint8_t stack[512];
};

static struct binary *look_up(void *binary, uint64_t run_time_address, uint64_t *address)
{
	*address = run_time_address;
	return run_time_address >> 32 ? NULL : binary;
}

static void name_frame(struct binary *binary, uint64_t address)
{
	uint32_t symbol = binary_symbol_at(binary, address);
	struct inline_chain chain;

	if (symbol != NO_ID)
		REQUIRE(binary_symbol_name(binary, symbol) && functions_of_symbol(binary, symbol));
	unwind_skips_caller(binary, address);
	functions_locate(binary, &address, 1, &chain);
	for (uint32_t i = 0; i < chain.depth; i++)
		REQUIRE(!chain.levels[i].function || chain.levels[i].function->signature);
}

static void walk(struct pool *pool, struct binary *binary, const struct head *head)
{
	struct unwinder *unwinder = unwinder_create(pool);
	size_t stack_size = LESSER(head->stack_size, sizeof(head->stack));
	size_t count = (size_t)__builtin_popcountll(head->register_mask);
	/* Copies of the exact size, so that a read past the end is seen. */
	uint64_t *registers = pool_copy(pool, head->registers, 8 * count);
	struct user_snapshot snapshot = {
		binary_machine(binary), head->register_mask, (const uint8_t *)registers,
		pool_copy(pool, head->stack, stack_size), .stack_size = stack_size};
	size_t pc = snapshot.machine == EM_AARCH64 ? ARM64_PC : X86_64_PC;

	unwinder_use_maps(unwinder, 1);
	for (int start = 0; start < STARTS; start++) {
		uint64_t frames[MAX_FRAMES];
		enum unwind_end end;
		size_t depth = unwinder_walk(unwinder, &snapshot, look_up, binary, frames,
					     MAX_FRAMES, &end);

		REQUIRE(depth <= MAX_FRAMES);
		if (depth)
			name_frame(binary, frames[0]);
		if (pc < count)
			registers[pc] += head->stride;
	}
}

struct attempt {
	struct pool *pool;
	struct head head;
};

static struct error *open_and_walk(void *argument)
{
	struct attempt *attempt = argument;
	struct code_description code = {.kind = CODE_FILE, .path = "/input"};
	const struct binding *binding = claim_resolve(claim_create(
		attempt->pool, &code, &(struct recording_site){0}, &(struct symbol_options){0}));

	if (binding->binary)
		walk(attempt->pool, binding->binary, &attempt->head);
	return NULL;
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
	if (size < sizeof(struct head))
		return;
	SCRATCH_POOL(pool, NULL);
	struct attempt attempt = {.pool = pool};

	memcpy(&attempt.head, bytes, sizeof(struct head));
	rig_write("/input", bytes + sizeof(struct head), size - sizeof(struct head));
	error_free(guard_run(open_and_walk, &attempt));
}
