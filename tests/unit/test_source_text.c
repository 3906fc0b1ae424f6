/* Lines, checksums, limits and the cache of source texts. */
#include <time.h>

#include "tests/unit/test_source_support.h"

#include <md5.h>

#include "base/buffer.h"
#include "base/path.h"
#include "source/text.h"

static const struct source_text *text_of(const char *bytes)
{
	const struct source_text *text = NULL;

	assert_null(source_text_from_buffer(pool, "buffer", bytes, strlen(bytes), &text));
	return text;
}

static const char *bracketed(const struct source_text *text)
{
	struct buffer all = {.pool = pool};

	for (uint32_t i = 1; text && i <= text->line_count; i++) {
		struct source_line line = source_text_line(text, i);

		buffer_printf(&all, "[%.*s]", (int)line.size, line.bytes);
	}
	return buffer_text(&all);
}

static void lines_are_counted_as_compilers_do(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{"", ""},
		{"\n", "[]"},
		{"a", "[a]"},
		{"a\nb\n", "[a][b]"},
		{"a\r\nb", "[a][b]"},
		{"a\rb\r", "[a][b]"},
		{"a\r\r\nb", "[a][][b]"},
		{"a\n\rb", "[a][][b]"},
		{"\xef\xbb\xbfx\n", "[x]"},
		{"\xef\xbb\xbf", ""},
		{"a\fb \n\xe9\n", "[a\fb ][\xe9]"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(bracketed(text_of(cases[i][0])), cases[i][1]);
	assert_int_equal(source_text_line(text_of("a"), 0).size, 0);
	assert_int_equal(source_text_line(text_of("a"), 2).size, 0);
}

static void a_checksum_survives_other_line_ends_only(UNUSED void **state)
{
	static const char *const forms[] = {"a\nb", "a\r\nb"};

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		uint8_t md5[MD5_DIGEST_LENGTH];
		MD5_CTX context;

		MD5Init(&context);
		MD5Update(&context, (const uint8_t *)forms[i], strlen(forms[i]));
		MD5Final(md5, &context);
		assert_true(source_text_has_md5(text_of(forms[0]), md5));
		assert_true(source_text_has_md5(text_of(forms[1]), md5));
		assert_false(source_text_has_md5(text_of("\na\nb"), md5));
	}
}

static void what_is_no_source_file_is_refused(UNUSED void **state)
{
	const struct source_text *text;

	assert_int_equal(mkfifo("fifo", 0600), 0);
	write_file("huge", "");
	assert_int_equal(truncate("huge", SOURCE_MAX_BYTES + 1), 0);
	expect_error(source_text_from_file(pool, "fifo", &text), ERROR_NOT_A_FILE, "FIFO");
	expect_error(source_text_from_file(pool, home, &text), ERROR_NOT_A_FILE, "folder");
	expect_error(source_text_from_file(pool, "huge", &text), ERROR_LIMIT, "64 MiB");
	expect_error(source_text_from_file(pool, "absent", &text), ERROR_NOT_FOUND, "absent");
	expect_error(source_text_from_buffer(pool, "wide", "\xff\xfei\0", 4, &text),
		     ERROR_UNSUPPORTED, "UTF-8");
}

static void the_cache_serves_repeats_but_never_an_old_text(UNUSED void **state)
{
	struct pool *query = pool_create(pool);
	const struct source_text *first = NULL, *second = NULL;
	struct stat status;

	/* A file enters the cache only once its times can be relied on. */
	write_file("a.c", "one\n");
	for (time_t deadline = time(NULL) + 60; !first || first != second;) {
		assert_true(time(NULL) < deadline);
		first = second;
		assert_null(source_text_from_file(query, "a.c", &second));
	}
	assert_false(source_cache_reclaim());

	assert_int_equal(stat("a.c", &status), 0);
	write_file("a.c", "two\n");
	assert_int_equal(
		utimensat(AT_FDCWD, "a.c", (struct timespec[]){status.st_atim, status.st_mtim}, 0),
		0);
	assert_null(source_text_from_file(pool, "a.c", &second));
	assert_string_equal(bracketed(first), "[one]");
	assert_string_equal(bracketed(second), "[two]");

	pool_destroy(query);
	size_t used = budget_used();

	assert_true(source_cache_reclaim());
	assert_true(budget_used() < used);
}

static void similarity_weighs_shared_lines(UNUSED void **state)
{
	const struct source_text *text = text_of("aaaa\nbbbb\n");

	assert_float_equal(source_text_similarity(pool, text, text_of("\tbbbb\r\n\naaaa")), 1,
			   1e-6);
	assert_float_equal(source_text_similarity(pool, text, text_of("aaaa\naaaa\n")), 0.5, 1e-6);
	assert_float_equal(source_text_similarity(pool, text, text_of("cccc\n")), 0, 1e-6);
}

static void paths_compare_by_whole_components(UNUSED void **state)
{
	assert_int_equal(path_shared_suffix("/a/src/x.c", "b/src/x.c"), 2);
	assert_int_equal(path_shared_suffix("/a/ax.c", "x.c"), 0);
	assert_string_equal(path_below("/a/b/c", "/a/"), "b/c");
	assert_string_equal(path_below("/a/b", "/"), "a/b");
	assert_null(path_below("/ab/c", "/a"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_AT_HOME(lines_are_counted_as_compilers_do),
		TEST_AT_HOME(a_checksum_survives_other_line_ends_only),
		TEST_AT_HOME(what_is_no_source_file_is_refused),
		TEST_AT_HOME(the_cache_serves_repeats_but_never_an_old_text),
		TEST_AT_HOME(similarity_weighs_shared_lines),
		TEST_AT_HOME(paths_compare_by_whole_components),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
