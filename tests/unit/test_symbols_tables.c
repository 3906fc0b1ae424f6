/* Symbol tables from text, the choice among aliases, and demangling. */
#include "tests/unit/expect_error.h"

#include "symbols/demangle.h"
#include "symbols/jit/jit_map.h"
#include "symbols/kallsyms.h"
#include "tests/unit/seeded.h"

static struct text text_of(const char *string)
{
	return (struct text){string, string + strlen(string)};
}

static const char *name_at(const struct symbol_table *table, uint64_t address)
{
	uint32_t index = symbol_table_find(table, address);

	return index == NO_ID ? "-" : table->symbols[index].linkage_name;
}

static void a_jit_map_is_read_however_it_was_saved(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	struct symbol_table table =
		jit_map_parse(pool, text_of("\xef\xbb\xbf"
					    "1000 10 JS:*f a.js:1:2\r\n"
					    "a title\n\n"
					    "  0x2000\t0X1F \t void B.g(int)  \n"
					    "3000 0 empty\n"
					    "4000 10\n"
					    "5000x 10 junk\n"
					    "10000000000006000 10 too far\n"
					    "fffffffffffffff0 100 last"));

	assert_int_equal(table.count, 3);
	assert_string_equal(name_at(&table, 0x100f), "JS:*f a.js:1:2");
	assert_string_equal(name_at(&table, 0x1010), "-");
	assert_string_equal(name_at(&table, 0x201e), "void B.g(int)");
	assert_string_equal(name_at(&table, UINT64_MAX - 1), "last");
	assert_string_equal(name_at(&table, 0), "-");
	assert_int_equal(jit_map_parse(pool, text_of("10 1 a\r20 1 b\r")).count, 2);
	assert_false(jit_map_has_symbols(text_of("no symbols\n10 20\n")));
}

static void the_later_line_of_a_jit_map_wins(UNUSED void **state)
{
	static const uint64_t base = 0x7f00003fff80;

	for (uint64_t round = 0, seed = 1; round < 200; round++) {
		SCRATCH_POOL(pool, NULL);
		struct buffer map = {.pool = pool};
		const char *expected[300] = {0};

		for (uint32_t line = 0, lines = 1 + random_below(&seed, 40); line < lines; line++) {
			uint32_t start = random_below(&seed, 240), size = random_below(&seed, 60);
			const char *name = pool_printf(pool, "f%u", line);

			buffer_printf(&map, "%llx %x %s\n", (unsigned long long)base + start, size,
				      name);
			while (size--)
				expected[start + size] = name;
		}
		struct symbol_table table = jit_map_parse(pool, text_of(buffer_text(&map)));

		for (size_t at = 0; at < COUNT_OF(expected); at++)
			assert_string_equal(name_at(&table, base + at),
					    expected[at] ? expected[at] : "-");
	}
}

static void kallsyms_gives_the_kernel_and_each_module_its_code(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	struct text text = text_of("0000000000000000 A fixed_percpu_data\n"
				   "ffffffff81000000 T _text\n"
				   "ffffffff81000000 t startup\n"
				   "ffffffff81000040 t $x\n"
				   "ffffffff81000100 W idle\n"
				   "ffffffff81000200 D table\n"
				   "ffffffffc0001080 t second\t[disk]\n"
				   "ffffffffc0001000 t first\t[disk]\n"
				   "ffffffffc0009000 t other\t[disk_extra]\n");
	struct symbol_table kernel = kallsyms_parse(pool, text, "");
	struct symbol_table disk = kallsyms_parse(pool, text, "[disk]");

	assert_string_equal(name_at(&kernel, 0xffffffff81000050), "startup");
	assert_string_equal(name_at(&kernel, 0xffffffff810001ff), "idle");
	assert_string_equal(name_at(&kernel, 0xffffffff81000200), "-");
	assert_string_equal(name_at(&kernel, 0xffffffffc0001000), "-");
	assert_string_equal(name_at(&disk, 0xffffffffc000107f), "first");
	assert_string_equal(name_at(&disk, 0xffffffffc0001fff), "second");
	assert_string_equal(name_at(&disk, 0xffffffffc0009000), "-");
	assert_int_equal(kallsyms_address_of(text, "_text"), 0xffffffff81000000);
	assert_int_equal(kallsyms_address_of(text_of("00000000 T _text\n"), "_text"), 0);
	assert_int_equal(kallsyms_start_of(text, "[disk]"), 0xffffffffc0001000);
}

static struct listed_symbol listed(const char *name, uint64_t start, uint64_t size,
				   enum symbol_scope scope)
{
	return (struct listed_symbol){{start, size, name, NULL, false}, 0x900, scope, false};
}

static void aliases_and_sizes_are_settled_as_in_perf(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	struct listed_symbol symbols[] = {
		listed("label", 0x100, 0, SCOPE_GLOBAL),
		listed("sized", 0x100, 8, SCOPE_WEAK),
		listed("weak", 0x200, 8, SCOPE_WEAK),
		listed("__local", 0x200, 8, SCOPE_LOCAL),
		listed("local", 0x300, 8, SCOPE_LOCAL),
		listed("__global", 0x300, 8, SCOPE_GLOBAL),
		listed("__longer", 0x400, 8, SCOPE_GLOBAL),
		listed("_one", 0x400, 8, SCOPE_GLOBAL),
		listed("plain", 0x500, 8, SCOPE_GLOBAL),
		listed("_ZN2ns6longerEv", 0x500, 8, SCOPE_GLOBAL),
		listed("last", 0x800, 0, SCOPE_GLOBAL),
		listed("open", 0x600, 0, SCOPE_GLOBAL),
		listed("outer", 0x700, 0x30, SCOPE_GLOBAL),
		listed("inner", 0x710, 8, SCOPE_LOCAL),
		listed("label inside", 0x720, 0, SCOPE_GLOBAL),
	};
	listed_symbol_vec list = {symbols, COUNT_OF(symbols), COUNT_OF(symbols)};
	struct symbol_table table = symbol_table_of_aliases(pool, &list);
	const struct {
		uint64_t address;
		const char *name;
	} expected[] = {{0x100, "sized"},    {0x108, "-"},     {0x200, "__local"},
			{0x300, "__global"}, {0x400, "_one"},  {0x500, "_ZN2ns6longerEv"},
			{0x6ff, "open"},     {0x700, "outer"}, {0x710, "inner"},
			{0x718, "outer"},    {0x728, "outer"}, {0x730, "-"},
			{0x8ff, "last"},     {0x900, "-"}};

	for (size_t i = 0; i < COUNT_OF(expected); i++)
		assert_string_equal(name_at(&table, expected[i].address), expected[i].name);
}

static void names_are_demangled(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	static const char *const cases[][3] = {
		{"main", "main", "main"},
		{"_Zbroken", "_Zbroken", "_Zbroken"},
		{"_ZN2ns4workEi", "ns::work", "ns::work(int)"},
		{"_Z4worki.cold", "work", "work(int) [clone .cold]"},
		{"_Znwm@plt", "operator new@plt", "operator new(unsigned long)@plt"},
		{"_Z1fv@@V_1", "f@@V_1", "f()@@V_1"},
		{"_ZN3app4main17h0123456789abcdefE", "app::main", "app::main"},
		{"_RNvCs1234_3app4main", "app::main", "app::main"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_string_equal(demangle_name(pool, cases[i][0]), cases[i][1]);
		assert_string_equal(demangle_signature(pool, cases[i][0]), cases[i][2]);
	}
}

static void a_name_that_expands_without_end_stays_mangled(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	struct buffer name = {.pool = pool};

	/* Each parameter is a pair of the one before. */
	buffer_add_text(&name, "_Z1f1PIiiE");
	for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id; id++)
		buffer_printf(&name, "S_IS%c_S%c_E", *id, *id);
	assert_string_equal(demangle_name(pool, buffer_text(&name)), "f");
	assert_string_equal(demangle_signature(pool, buffer_text(&name)), buffer_text(&name));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_jit_map_is_read_however_it_was_saved),
		cmocka_unit_test(the_later_line_of_a_jit_map_wins),
		cmocka_unit_test(kallsyms_gives_the_kernel_and_each_module_its_code),
		cmocka_unit_test(aliases_and_sizes_are_settled_as_in_perf),
		cmocka_unit_test(names_are_demangled),
		cmocka_unit_test(a_name_that_expands_without_end_stays_mangled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
