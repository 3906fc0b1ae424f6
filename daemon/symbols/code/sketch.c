#include "symbols/code/sketch.h"

#include <elf.h>

#include "base/job.h"
#include "symbols/code/decode.h"
#include "symbols/code/x86_length.h"

/* Functions that differ mostly do so early, and the rest of a huge one then stays unread. */
enum {
	MOST_INSTRUCTIONS = 4096,
	MOST_BYTES = 20 * MOST_INSTRUCTIONS
};

struct sketches {
	_Atomic uint32_t *by_symbol; /* 0 until it is made */
};

static void *create_sketches(struct binary *binary, struct pool *pool)
{
	struct sketches *sketches = pool_new(pool, struct sketches);

	sketches->by_symbol = pool_array(pool, binary_symbol_count(binary), sizeof(uint32_t));
	return sketches;
}

/* An instruction too short to hold an address is the same wherever it is linked. */
static uint64_t trait_of(const uint8_t *bytes, struct x86_step step)
{
	uint64_t trait = step.kind;

	if ((step.kind == X86_OTHER || step.kind == X86_WITH_MEMORY) && step.length <= 4)
		for (size_t i = 0; i < step.length; i++)
			trait = trait << 8 | bytes[i];
	return trait;
}

static uint32_t sketch_of_code(const uint8_t *bytes, size_t size)
{
	uint64_t hash = 1;

	for (size_t at = 0, count = 0; at < size && count < MOST_INSTRUCTIONS;) {
		struct x86_step step = x86_step_over(bytes + at, size - at);

		if (!step.length || step.length > size - at)
			break;
		if (step.kind != X86_MAY_BE_PADDING) {
			hash = (hash ^ hash >> 29 ^ trait_of(bytes + at, step)) *
			       0x9e3779b97f4a7c15U;
			count++;
		}
		at += step.length;
	}
	return (uint32_t)(hash >> 32) | 1;
}

uint32_t sketch_symbol(struct binary *binary, uint32_t symbol)
{
	if (binary_machine(binary) != EM_X86_64)
		return binary_machine(binary) != EM_NONE;
	const struct sketches *sketches =
		binary_part(binary, BINARY_PART_SKETCHES, create_sketches);
	const struct symbol *entry = binary_symbol(binary, symbol);

	if (!sketches->by_symbol[symbol] && entry->size && entry->size <= MAX_SYMBOL_BYTES) {
		size_t size = LESSER(entry->size, MOST_BYTES);
		const uint8_t *bytes = binary_bytes(binary, entry->start, size);

		job_poll();
		if (bytes)
			sketches->by_symbol[symbol] = sketch_of_code(bytes, size);
	}
	return sketches->by_symbol[symbol];
}
