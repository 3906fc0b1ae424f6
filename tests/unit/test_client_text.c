#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "client/base/names.h"
#include "client/base/text.h"
#include "client/render/figures.h"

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

	assert_string_equal(name_cut(name, 54), name);
	assert_string_equal(name_cut(name, 50), "std::map<std::pair<...>, int>::find(key const&)");
	assert_string_equal(name_cut(name, 30), "std::map<...>::find(...)");
	assert_string_equal(name_cut("operator<<(std::ostream&, big)", 20), "operator<<(...)");
	assert_string_equal(name_cut("old<long, long> -> new<long, long>", 22),
			    "old<...> -> new<...>");
}

static void the_own_name_goes_last(UNUSED void **state)
{
	const char *name = "std::__cxx11::basic_string<char, traits>::compare [inlined in new]";

	assert_string_equal(name_cut(name, 46), "..basic_string<...>::compare [inlined in new]");
	assert_string_equal(name_cut(name, 40), "..basic_string::compare [inlined in new]");
	assert_string_equal(name_cut(name, 28), "..compare [inlined]");
	assert_string_equal(name_cut(name, 12), "..compare");
	assert_string_equal(name_cut(name, 7), "compare");
	assert_string_equal(name_cut("app::parser::parse::{{closure}}", 21),
			    "..parse::{{closure}}");
	assert_string_equal(name_cut("<alloc::vec::Vec<T> as core::ops::Drop>::drop", 14),
			    "..Drop>::drop");
}

static void long_template_arguments_fold(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{"std::less<int>::operator()", "std::less<int>::operator()"},
		{"map<std::pair<long, long>, int>::operator<<(set<a_very_long_type_name>&)",
		 "map<...>::operator<<(set<...>&)"},
		{"<alloc::vec::Vec<core::option::Option<T>> as core::ops::Drop>::drop",
		 "<alloc::vec::Vec<...> as core::ops::Drop>::drop"},
		{"core::slice::<impl core::ops::Index for [T]>::get::<core::ops::Range<usize>>",
		 "core::slice::<impl core::ops::Index for [T]>::get::<...>"},
		{"unclosed<a_very_long_type_name, and", "unclosed<a_very_long_type_name, and"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(name_fold(cases[i][0]), cases[i][1]);
}

static void folded_names_stay_distinct(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{"tree<key_of_some_length, pair<int, big_value_type>, less>::find",
		 "tree<..., pair<int, ...>, ...>::find"},
		{"tree<key_of_some_length, pair<long, big_value_type>, less>::find",
		 "tree<..., pair<long, ...>, ...>::find"},
		{"tree<key_of_some_length, pair<long, big_value_type>, less>::find",
		 "tree<..., pair<long, ...>, ...>::find"},
		{"tree<key_of_some_length, pair<long, big_value_type>, less>::size",
		 "tree<...>::size"},
	};
	cJSON *result = cJSON_CreateObject();

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		json_append(result, "rows", cJSON_CreateObject());
		json_set_text(json_item(result, "rows", i), "symbol", cases[i][0]);
	}
	names_fold_all(result);
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(json_text(json_item(result, "rows", i), "symbol", ""),
				    cases[i][1]);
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
			assert_true(text_width(name_cut(names[i], width)) <= width);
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
		cmocka_unit_test(the_own_name_goes_last),
		cmocka_unit_test(long_template_arguments_fold),
		cmocka_unit_test(folded_names_stay_distinct),
		cmocka_unit_test(no_cut_is_too_wide),
		cmocka_unit_test(figures_read_well),
	};

	json_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
