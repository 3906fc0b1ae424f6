#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "client/render/figures.h"
#include "client/render/text.h"

static void controls_and_stray_bytes_become_escapes(UNUSED void **state)
{
	assert_string_equal(text_safe("a\033[2J\177"), "a\\x1b[2J\\x7f");
	assert_string_equal(text_safe("\302\233"), "\\u009b");
	assert_string_equal(text_safe("\233"), "\\x9b");
	/* An overlong ESC, a surrogate, and a character that is cut short. */
	assert_string_equal(text_safe("\300\233"), "\\xc0\\x9b");
	assert_string_equal(text_safe("\355\240\200"), "\\xed\\xa0\\x80");
	assert_string_equal(text_safe("x\346\227"), "x\\xe6\\x97");
	assert_string_equal(text_safe("naïve 日本"), "naïve 日本");
}

static void widths_are_columns(UNUSED void **state)
{
	assert_int_equal(text_width("日本e\314\201"), 5);
	assert_string_equal(text_cut_end("日本語日本語", 8), "日本...");
	assert_string_equal(text_cut_start("/usr/src/app/main.c", 13), "...app/main.c");
	assert_string_equal(text_expand_tabs("ab\tc\t\td"), "ab      c               d");
}

static void names_lose_their_deepest_brackets_first(UNUSED void **state)
{
	const char *name = "std::map<std::pair<long, long>, int>::find(key const&)";

	assert_string_equal(text_cut_name(name, 54), name);
	assert_string_equal(text_cut_name(name, 50),
			    "std::map<std::pair<...>, int>::find(key const&)");
	assert_string_equal(text_cut_name(name, 30), "std::map<...>::find(...)");
	assert_string_equal(text_cut_name("operator<<(std::ostream&, big)", 20), "operator<<(...)");
	assert_string_equal(text_cut_name("old<long, long> -> new<long, long>", 22),
			    "old<...> -> new<...>");
}

static void no_cut_is_too_wide(UNUSED void **state)
{
	static const char *const names[] = {
		"a<b<c<d<e<f<g>>>>>>::h(int) -> 関数<日本語, 日本語>::operator->() const",
		">>>)))<<<((( -> ",
		" -> x234567890123456789012345678901234567890",
		"x234567890123456789012345678901234567890 -> y",
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		for (size_t width = 0; width < 90; width++)
			assert_true(text_width(text_cut_name(names[i], width)) <= width);
}

static void figures_read_well(UNUSED void **state)
{
	assert_string_equal(figure_scaled(scale_for("ns", 1.5e9), 1.5e9), "1,500.0 ms");
	assert_string_equal(figure_change(scale_for("ns", 2e10), -1.25e9), "-1.25 s");
	assert_string_equal(figure_change(scale_for("ns", 1e9), -1), "0.0 ms");
	assert_string_equal(figure_scaled(scale_for("events", 1234567), 1234567), "1,234,567");
	assert_string_equal(figure_scaled(scale_for("events", 4.2e10), 4.2e10), "42.00 G");
	assert_string_equal(figure_growth(0.5), "-50.0%");
	assert_string_equal(figure_growth(12.5), "12.5x");
	assert_string_equal(figure_bytes(1536), "1.5 KiB");
	assert_string_equal(figure_duration(7500), "2 h 5 min");
	assert_string_equal(figure_bare(1200), "1200");
	assert_string_equal(figure_bare(-1e-9), "0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(controls_and_stray_bytes_become_escapes),
		cmocka_unit_test(widths_are_columns),
		cmocka_unit_test(names_lose_their_deepest_brackets_first),
		cmocka_unit_test(no_cut_is_too_wide),
		cmocka_unit_test(figures_read_well),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
