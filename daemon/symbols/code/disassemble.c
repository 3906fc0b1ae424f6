#include "symbols/code/disassemble.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "symbols/code/decode.h"
#include "symbols/code/image.h"
#include "symbols/demangle.h"

/* Adds ` <name+0x10>`, if the address has a name. */
static void add_name(struct buffer *text, struct binary *binary, uint64_t address)
{
	uint32_t function = binary_symbol_at(binary, address);
	const struct symbol *symbol = function != NO_ID ? binary_symbol(binary, function)
							: binary_object_at(binary, address);
	const struct image_slot *slot = symbol ? NULL : image_slot_at(image_of(binary), address);

	if (symbol) {
		buffer_printf(text, " <%s",
			      function != NO_ID ? binary_symbol_name(binary, function)
						: demangle_name(text->pool, symbol->linkage_name));
		if (address != symbol->start)
			buffer_printf(text, "+0x%" PRIx64, address - symbol->start);
		buffer_add_char(text, '>');
	} else if (slot && slot->symbol) {
		buffer_printf(text, " <%s@got>", demangle_name(text->pool, slot->symbol));
	} else if (slot && (function = binary_symbol_at(binary, slot->target)) != NO_ID) {
		buffer_printf(text, " <%s@got>", binary_symbol_name(binary, function));
	}
}

static const char *describe(struct buffer *text, struct binary *binary,
			    const struct decoded *instruction)
{
	text->count = 0;
	buffer_add_text(text, instruction->text);
	for (size_t i = 0; i < instruction->reference_count; i++) {
		const struct reference *reference = &instruction->references[i];

		if (reference->kind == REFERENCE_BASE)
			continue;
		if (reference->kind != REFERENCE_BRANCH)
			buffer_printf(text, "  # 0x%" PRIx64, reference->target);
		add_name(text, binary, reference->target);
	}
	return buffer_text(text);
}

struct error *disassemble_symbol(struct pool *pool, struct binary *binary, uint32_t symbol,
				 instruction_vec *out)
{
	SCRATCH_POOL(scratch, pool);
	struct buffer text = {.pool = scratch};
	decoded_vec decoded = {0};

	TRY(decode_symbol(scratch, binary, symbol, DECODE_TO_SHOW, &decoded));
	vec_each (one, &decoded)
		vec_push(pool, out,
			 (struct instruction){one->address, one->size, one->is_call,
					      pool_strdup(pool, describe(&text, binary, one))});
	return NULL;
}
