#include "symbols/described.h"

#include "symbols/binary_source.h"

/* An address is the index of its symbol in the upper half, and that of its chain in the lower. */
uint32_t described_add_symbol(struct described_code *code, const struct function *function,
			      const char *linkage_name)
{
	uint32_t index = (uint32_t)code->symbols.count;

	vec_push(code->pool, &code->symbols,
		 (struct symbol){.start = pack_ids(index, 0),
				 .size = pack_ids(1, 0),
				 .linkage_name = linkage_name});
	vec_push(code->pool, &code->function_of_symbol, function);
	return index;
}

uint64_t described_add_place(struct described_code *code, uint32_t symbol,
			     struct inline_chain chain)
{
	vec_push(code->pool, &code->chains, chain);
	return pack_ids(symbol, (uint32_t)code->chains.count);
}

/* The first address of a symbol is that of no place. */
struct inline_chain described_locate(const struct described_code *code, uint64_t address)
{
	uint32_t number = (uint32_t)address;

	return number && number <= code->chains.count ? code->chains.items[number - 1]
						      : (struct inline_chain){0};
}

struct binary *binary_from_description(struct pool *holder, const struct described_code *code)
{
	return binary_from(holder, &(struct binary_source){.kind = CODE_DESCRIBED,
							   .described = code,
							   .build_id = code->build_id});
}

const struct described_code *binary_description(const struct binary *binary)
{
	return binary_source(binary)->described;
}
