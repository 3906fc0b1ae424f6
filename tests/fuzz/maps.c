/* The input is read as a JIT map, a jitdump, kallsyms and a Go program's table of functions. */
#include "symbols/elf/go_table.h"
#include "symbols/jit/jit_archive.h"
#include "symbols/jit/jit_map.h"
#include "symbols/jit/jit_names.h"
#include "symbols/jit/jitdump.h"
#include "symbols/kallsyms.h"
#include "symbols/serials.h"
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

static void check_names(struct pool *pool, struct symbol_table table)
{
	for (uint32_t i = 0; i < table.count; i++) {
		const char *name = jit_function_name(pool, table.symbols[i].linkage_name);
		struct jit_name parts = jit_name_split(name);

		REQUIRE(!parts.place ||
			(parts.function <= parts.space && parts.path <= parts.place));
		REQUIRE(!name_without_serials(pool, name, go_serial) ==
			!hash_without_serials(name, go_serial));
		REQUIRE(!name_without_serials(pool, name, jvm_serial) ==
			!hash_without_serials(name, jvm_serial));
	}
}

static void check_jitdump(struct pool *pool, struct text text)
{
	const struct jitdump *dump = jitdump_parse(pool, text);

	check(dump->table);
	check_names(pool, dump->table);
	for (uint32_t i = 0; i < dump->table.count; i++) {
		const struct symbol *symbol = &dump->table.symbols[i];
		struct inline_chain chain =
			jitdump_locate(pool, dump, symbol, symbol->start + symbol->size - 1);

		for (uint32_t level = 0; level < chain.depth; level++)
			REQUIRE(!chain.levels[level].file || chain.levels[level].line);
	}

	struct buffer archive = {.pool = pool};

	jit_archive_add(&archive, "/jit-1.dump", 0, text);

	struct text copy = jit_archive_unpack(
		pool, jit_archive_find((struct text){archive.items, archive.items + archive.count},
				       "/jit-1.dump"));

	REQUIRE(jitdump_parse(pool, copy)->pieces.count == dump->pieces.count);
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
	SCRATCH_POOL(pool, NULL);
	struct text text = {(const char *)bytes, (const char *)bytes + size};
	struct symbol_table jit = jit_map_parse(pool, text);
	listed_symbol_vec go = {0};

	check(jit);
	check_names(pool, jit);
	if (jitdump_has_header(text))
		check_jitdump(pool, text);
	jit_archive_unpack(pool, jit_archive_find(text, "a"));
	go_table_list(cursor_over(bytes, size, false), 0x401000, pool, &go);
	check(symbol_table_of_aliases(pool, &go));
	REQUIRE(jit_map_has_symbols(text) || !jit.count);
	check(kallsyms_parse(pool, text, ""));
	check(kallsyms_parse(pool, text, "[ext4]"));
	kallsyms_shows_addresses(text);
	kallsyms_address_of(text, "_text");
	kallsyms_start_of(text, "[ext4]");
}
