/* What is read from conditions of the preprocessor, options of compilers and paths of packages. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "source/build_options.h"
#include "source/package.h"
#include "source/syntax/conditionals.h"

/* The numbers of the skipped lines. A line that ends in an at sign has a mark. */
static const char *skipped_lines(struct pool *pool, const char *bytes, bool is_complete)
{
	const struct source_text *text;
	struct buffer numbers = {.pool = pool};

	assert_null(source_text_from_buffer(pool, "text", bytes, strlen(bytes), &text));

	bool *has_mark = pool_new_array(pool, bool, text->line_count + 1);

	for (uint32_t line = 1; line <= text->line_count; line++) {
		struct source_line own = source_text_trimmed_line(text, line);

		has_mark[line] = own.size && own.bytes[own.size - 1] == '@';
	}

	const bool *skipped =
		conditionals_skipped_lines(pool, source_items_of(pool, text, DIALECT_C),
					   (struct compiled_lines){has_mark, is_complete});

	for (uint32_t line = 1; line <= text->line_count; line++)
		if (skipped[line])
			buffer_printf(&numbers, "%u ", line);
	return buffer_text(&numbers);
}

static void a_condition_is_decided_only_by_what_is_known(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{"if 0", "2 "},
		{"ifdef _WIN32", "2 "},
		{"ifndef _WIN32", "4 "},
		{"ifdef FAST", ""},
		{"if defined(_MSC_VER) && _MSC_VER >= 1400", "2 "},
		{"if defined _WIN32 || defined(FAST)", ""},
		{"if !(defined(__APPLE__) || \\\r\n 0) && __linux__", "5 "},
		{"if _MSC_VER < 1400", ""},
		{"if HAS(0) || 0", ""},
	};
	SCRATCH_POOL(pool, NULL);

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(
			skipped_lines(pool,
				      pool_printf(pool, "#%s\na\n#else\nb\n#endif\n", cases[i][0]),
				      true),
			cases[i][1]);
}

static void marks_show_which_branch_was_taken(UNUSED void **state)
{
	const char *optional = "#ifdef A\nvoid f(void) { g(); }\n#endif\n";
	SCRATCH_POOL(pool, NULL);

	assert_string_equal(
		skipped_lines(pool, "#if A\na\n#elif B\nb //@\n#else\nc\n#endif\n", false), "2 6 ");
	assert_string_equal(skipped_lines(pool, "#ifdef _WIN32\na //@\n#endif\n", true), "");
	assert_string_equal(
		skipped_lines(pool, "void f(void) { //@\n#if A\ng();\n#endif\n}\n", false), "3 ");
	assert_string_equal(skipped_lines(pool, optional, true), "2 ");
	assert_string_equal(skipped_lines(pool, optional, false), "");
}

static void only_options_that_can_change_code_count(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);

	assert_string_equal(
		build_options_beyond(pool,
				     "GNU C17 -O -g3 -fmax-errors=5 -fno-inline -ftemplate-depth=9 "
				     "-ffile-prefix-map=/a=/b -mavx",
				     "GNU C17 -O2 -mavx2"),
		"-O -fno-inline -mavx");
}

static void an_unrecorded_option_must_have_changed(UNUSED void **state)
{
	struct range_line changes[] = {{"Cargo.toml", 3, LINE_OLD, "lto = true", ""},
				       {"Cargo.toml", 3, LINE_NEW, "lto = false", ""},
				       {"Makefile", 1, LINE_OLD, "FLAGS = -DA -O2", ""},
				       {"Makefile", 1, LINE_NEW, "FLAGS = -DA -O1 -Wall", ""}};
	range_line_vec lines = {changes, COUNT_OF(changes), COUNT_OF(changes)};
	SCRATCH_POOL(pool, NULL);

	assert_ptr_equal(build_options_unrecorded(pool, &lines, "clang LLVM (rustc version 1.80)"),
			 &changes[1]);
	assert_ptr_equal(build_options_unrecorded(pool, &lines, "clang version 14"), &changes[3]);
	assert_null(build_options_unrecorded(pool, &lines, "GNU C17 12.2.0 -O2"));
}

static void a_path_names_its_package(UNUSED void **state)
{
	static const char *const cases[][3] = {
		{"/h/.cargo/registry/src/index-1/utf-8-0.7.6-rc.1/src/lib.rs", "utf-8",
		 "0.7.6-rc.1"},
		{"/usr/share/cargo/registry/log-0.4.17/src/lib.rs", "log", "0.4.17"},
		{"/h/.cargo/git/checkouts/my-log-0f3a/9c1d2e7/src/lib.rs", "my-log", "9c1d2e7"},
		{"/h/go/pkg/mod/example.org/!big/toml@v1.2.0/lex.go", "example.org/Big/toml",
		 "v1.2.0"},
		{"example.org/toml@v1.2.0/internal/tz.go", "example.org/toml", "v1.2.0"},
	};
	SCRATCH_POOL(pool, NULL);

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_string_equal(package_of_path(pool, cases[i][0]).name, cases[i][1]);
		assert_string_equal(package_of_path(pool, cases[i][0]).version, cases[i][2]);
	}
	assert_null(package_of_path(pool, "/h/me@vienna/app-1.0/main.go").name);
	assert_null(package_of_path(pool, "/h/app-1.0/src/lib.rs").name);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_condition_is_decided_only_by_what_is_known),
		cmocka_unit_test(marks_show_which_branch_was_taken),
		cmocka_unit_test(only_options_that_can_change_code_count),
		cmocka_unit_test(an_unrecorded_option_must_have_changed),
		cmocka_unit_test(a_path_names_its_package),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
