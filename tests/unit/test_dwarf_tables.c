/* The parts of the DWARF reader that need no binary: names, ranges, paths and line programs. */
#include "tests/unit/expect_error.h"

#include "symbols/dwarf/cxx_text.h"
#include "symbols/dwarf/line_table.h"
#include "symbols/dwarf/symbol_names.h"
#include "tests/unit/seeded.h"

static void clone_suffixes_go_and_other_dots_stay(UNUSED void **state)
{
	static const char *const cases[][3] = {
		{"f.isra.0.cold", "f", "f"},
		{"f.lto_priv.1.part.0", "f", "f"},
		{"f.__uniq.1234.llvm.567", "f", "f"},
		{"f.localalias", "f", "f"},
		{"f.17", "f", "f"},
		{"main._omp_fn.0", "main._omp_fn.0", "main._omp_fn.0"},
		{"main._omp_fn.1.cold", "main._omp_fn.1", "main._omp_fn.1"},
		{"main.partition", "main.partition", "main.partition"},
		{"JS:*f /a.cold", "JS:*f /a.cold", "JS:*f /a.cold"},
		{"f@@V2", "f@@V2", "f"},
		{"f@V1", "f@V1", "f@V1"},
		{"_Z4worki@plt", "work@plt", "work(int)@plt"},
		{"_Z4workd.constprop.0", "work", "work(double)"},
		{"_Z3sumIiElT_", "sum<int>", "sum<int>(int)"},
		{"_ZN1AC1Ei", "A::A", "A::A(int)"},
		{"_ZN1AC2Ei", "A::A", "A::A(int)"},
		{"_ZN1r3sum17h453bfb47928ff9c6E.llvm.99", "r::sum", "r::sum"},
		{"_RINvCs6GmmlP4bgsG_1r3sumhEB2_", "r::sum::<u8>", "r::sum<u8>"},
	};
	SCRATCH_POOL(pool, NULL);

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_string_equal(name_spell(pool, cases[i][0]).name, cases[i][1]);
		assert_string_equal(name_spell(pool, cases[i][0]).signature, cases[i][2]);
	}
}

static void gcc_types_are_respelled_as_the_demangler_has_them(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);

	assert_string_equal(
		cxx_text_respell(pool, "map<const long unsigned int*, const v<short int> >"),
		"map<unsigned long const*, v<short> const>");
	assert_int_equal(cxx_text_stem_length("operator<< <a<int> >"), strlen("operator<< "));
	assert_int_equal(cxx_text_stem_length("operator->"), strlen("operator->"));
	assert_int_equal(cxx_text_count_arguments("<a<b, c>, int (*)(d, e)>"), 2);
}

static void a_range_map_agrees_with_a_search_of_all_ranges(UNUSED void **state)
{
	for (uint64_t round = 0, seed = 1; round < 200; round++) {
		SCRATCH_POOL(pool, NULL);
		range_vec ranges = {0};

		for (uint32_t id = 0, count = random_below(&seed, 20); id < count; id++) {
			uint64_t start = random_below(&seed, 100);

			vec_push(pool, &ranges,
				 (struct range){start, start + random_below(&seed, 40), id});
		}
		struct range_map first = range_map_build(pool, &ranges, FIRST_RANGE_WINS);
		struct range_map last = range_map_build(pool, &ranges, LAST_RANGE_WINS);

		for (uint64_t address = 0; address < 150; address++) {
			uint32_t lowest = NO_ID, highest = NO_ID;

			vec_each (range, &ranges) {
				if (range->start <= address && address < range->end) {
					lowest = LESSER(lowest, range->id);
					highest = range->id;
				}
			}
			assert_int_equal(range_map_get(&first, address), lowest);
			assert_int_equal(range_map_get(&last, address), highest);
		}
	}
}

/* DWARF 5: two folders, two files with checksums, and lines 10 and 12 from 0x1000 to 0x1008. */
static const char line_unit[] = "\x7c\0\0\0\5\0\x08\0\x60\0\0\0"
				"\1\1\1\xfb\x0e\x0d\0\1\1\1\1\0\0\0\1\0\0\1"
				"\1\1\x08\2./lib\0../../inc//x/.\0"
				"\3\1\x08\2\x0b\5\x1e\2"
				"a.c\0\0"
				"0123456789abcdef"
				"../b.h\0\1"
				"fedcba9876543210"
				"\0\x09\2\0\x10\0\0\0\0\0\0\3\x09\1\x4c\2\4\0\1\1";

static struct debug_file file_with_lines(const void *bytes, size_t size)
{
	return (struct debug_file){.sections[DEBUG_LINE] = cursor_over(bytes, size, false),
				   .code_start = 0x1000,
				   .code_end = 0x2000};
}

static void a_line_unit_gives_paths_checksums_and_rows(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	struct debug_file file = file_with_lines(line_unit, sizeof(line_unit) - 1);
	struct line_header header = line_header_read(pool, &file, 0);
	struct line_table_row row;

	assert_string_equal(line_header_path(pool, &header, 0, "./lib"), "lib/a.c");
	assert_string_equal(line_header_path(pool, &header, 1, "./lib"), "../inc/b.h");
	assert_string_equal(line_header_path(pool, &header, 1, "/lib"), "/inc/b.h");
	assert_null(line_header_path(pool, &header, 2, NULL));
	assert_memory_equal(header.files.items[1].md5, "fedcba9876543210", 16);
	for (size_t spacing = 1; spacing < 5; spacing++) {
		const struct line_table *table = line_table_read(pool, &file, &header, spacing);

		assert_false(line_table_find(table, 0xfff, &row));
		assert_true(line_table_find(table, 0x1003, &row));
		assert_int_equal(row.line, 10);
		assert_true(line_table_find(table, 0x1007, &row));
		assert_int_equal(row.line, 12);
		assert_false(line_table_find(table, 0x1008, &row));
	}
}

static void a_damaged_line_unit_gives_no_rows_outside_the_code(UNUSED void **state)
{
	size_t size = sizeof(line_unit) - 1, with_rows = 0;

	for (uint64_t round = 0, seed = 1; round < 5000; round++) {
		SCRATCH_POOL(pool, NULL);
		uint8_t *bytes = pool_copy(pool, line_unit, size);
		struct debug_file file = file_with_lines(bytes, size);

		for (int i = 0; i < 2; i++)
			bytes[random_below(&seed, (uint32_t)size)] =
				(uint8_t)random_below(&seed, 256);
		struct line_header header = line_header_read(pool, &file, 0);
		const struct line_table *table =
			line_table_read(pool, &file, &header, 1 + round % 3);
		struct line_table_row row;

		line_header_path(pool, &header, round % 2, "/src");
		assert_false(line_table_find(table, 0xfff, &row));
		with_rows += line_table_find(table, 0x1000, &row);
	}
	assert_in_range(with_rows, 1, 4999);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(clone_suffixes_go_and_other_dots_stay),
		cmocka_unit_test(gcc_types_are_respelled_as_the_demangler_has_them),
		cmocka_unit_test(a_range_map_agrees_with_a_search_of_all_ranges),
		cmocka_unit_test(a_line_unit_gives_paths_checksums_and_rows),
		cmocka_unit_test(a_damaged_line_unit_gives_no_rows_outside_the_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
