/* The input is read as a JIT map, and as kallsyms. */
#include "symbols/jit/jit_map.h"
#include "symbols/kallsyms.h"
#include "tests/fuzz/target.h"

/* Sorted, apart, named, and each found at both of its ends. */
static void check(struct symbol_table table)
{
	for (uint32_t i = 0; i < table.count; i++) {
		const struct symbol *symbol = &table.symbols[i];
		uint64_t last = symbol->start + symbol->size - 1;

		REQUIRE(symbol->size && last >= symbol->start && symbol->linkage_name);
		REQUIRE(i + 1 == table.count || last < symbol[1].start);
		REQUIRE(symbol_table_find(&table, symbol->start) == i);
		REQUIRE(symbol_table_find(&table, last) == i);
	}
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
	SCRATCH_POOL(pool, NULL);
	struct text text = {(const char *)bytes, (const char *)bytes + size};
	struct symbol_table jit = jit_map_parse(pool, text);

	check(jit);
	REQUIRE(jit_map_has_symbols(text) || !jit.count);
	check(kallsyms_parse(pool, text, ""));
	check(kallsyms_parse(pool, text, "[ext4]"));
	kallsyms_shows_addresses(text);
	kallsyms_address_of(text, "_text");
	kallsyms_start_of(text, "[ext4]");
}
