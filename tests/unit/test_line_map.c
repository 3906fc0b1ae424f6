/* Line maps: worked examples, and random edits whose answers are known. */
#include "tests/unit/test_source_support.h"

#include "base/buffer.h"
#include "source/diff/line_map.h"
#include "tests/unit/seeded.h"

static const struct source_text *text_of(const char *bytes)
{
	const struct source_text *text = NULL;

	assert_null(source_text_from_buffer(pool, "text", bytes, strlen(bytes), &text));
	return text;
}

/* Checks what holds for any map: both directions agree, and a swap gives the inverse. */
static const struct line_map *map_of(const char *old_bytes, const char *new_bytes)
{
	const struct source_text *texts[] = {text_of(old_bytes), text_of(new_bytes)};
	const struct line_map *map = line_map_between(pool, texts[0], texts[1]);
	const struct line_map *inverse = line_map_between(pool, texts[1], texts[0]);

	for (unsigned side = 0; side < 2; side++) {
		for (uint32_t line = 1; line <= texts[side]->line_count; line++) {
			struct line_fate fate = line_map_follow(map, side, line);
			struct line_fate back = line_map_follow(map, !side, fate.counterpart);
			struct source_line own =
				source_line_unindented(source_text_trimmed_line(texts[side], line));
			struct source_line other = source_line_unindented(
				source_text_trimmed_line(texts[!side], fate.counterpart));
			bool equal =
				own.size == other.size && !memcmp(own.bytes, other.bytes, own.size);

			assert_int_equal(line_map_follow(inverse, !side, line).counterpart,
					 fate.counterpart);
			if (fate.status == LINE_UNCHANGED)
				assert_false(line_map_code_changed_between(map, side, line, line));
			assert_true(fate.counterpart <= texts[!side]->line_count);
			if (!fate.counterpart) {
				assert_int_equal(fate.status, side ? LINE_ADDED : LINE_REMOVED);
				continue;
			}
			assert_int_equal(back.counterpart, line);
			assert_int_equal(fate.status, equal ? LINE_UNCHANGED : LINE_EDITED);
		}
	}
	return map;
}

/*
 * `fates` has each old line's counterpart, with ~ if edited and ! if rewritten; - if removed; and
 * . for a blank line. The work depends on which text hashes lower, so several endings are tried.
 */
static void expect_fates(const char *old_bytes, const char *new_bytes, const char *fates)
{
	const struct source_text *old_text = text_of(old_bytes);

	for (int spaces = 0; spaces < 8; spaces++) {
		const struct line_map *map =
			map_of(pool_printf(pool, "%s%*s", old_bytes, spaces, ""),
			       pool_printf(pool, "%s%*s", new_bytes, spaces, ""));
		struct buffer found = {.pool = pool};

		for (uint32_t line = 1; line <= old_text->line_count; line++) {
			struct line_fate fate = line_map_follow(map, LINE_OLD, line);

			if (!source_text_line(old_text, line).size)
				buffer_add_text(&found, " .");
			else if (!fate.counterpart)
				buffer_add_text(&found, " -");
			else
				buffer_printf(&found, " %u%s", fate.counterpart,
					      fate.rewritten		   ? "!"
					      : fate.status == LINE_EDITED ? "~"
									   : "");
		}
		assert_string_equal(buffer_text(&found) + 1, fates);
	}
}

static void line_ends_and_outer_space_make_no_difference(UNUSED void **state)
{
	assert_true(line_map_is_identity(map_of("a\nb\n", "a\nb\n")));
	assert_true(line_map_is_identity(map_of("a\nb\n", "\xef\xbb\xbf"
							  "a \r\nb\t")));
	assert_true(line_map_is_identity(map_of("a\nb\n", "a\n b\n")));
	assert_false(line_map_is_identity(map_of("a\nb c\n", "a\nbc\n")));
	assert_false(line_map_is_identity(map_of("", "a\n")));
}

static void an_edit_pairs_among_inserted_lines(UNUSED void **state)
{
	expect_fates("{\nsum += a[i] * 3;\n}", "{\nlog();\nsum += a[i] * 5;\ncheck();\n}",
		     "1 3~ 5");
	expect_fates("{\nfirst();\n}", "{\nx = y;\n}", "1 2! 3");
	expect_fates("{\nfirst();\n}", "{\nx = y;\nz++;\n}", "1 - 4");
	expect_fates("{\n\twork();\n}", "{\n\tif (x)\n\t\twork();\n}", "1 3 4");
}

static void indented_lines_keep_their_places(UNUSED void **state)
{
	expect_fates("{\n\tone();\n\n\ttwo();\n\n\tsix();\n}",
		     "{\n\n\n\tif (x) {\n\t\tone();\n\n\t\ttwo();\n\n\t\tsix();\n\t}\n}",
		     "1 5 . 7 . 9 11");
	expect_fates("{\n\treturn 0;\n}", "{\n\tif (x)\n\t\treturn 0;\n\treturn 0;\n}", "1 4 5");
}

static void an_edit_pairs_when_it_moved(UNUSED void **state)
{
	expect_fates("scale = weight(table, 3);\none();\ntwo();\nthree();",
		     "one();\ntwo();\nthree();\nscale = weight(table, 4);", "4~ 1 2 3");
	expect_fates("{\nalpha = alpha * 3;\nwrite(output, 1);\n}",
		     "{\nwrite(output, 2);\nalpha = alpha * 5;\n}", "1 3~ 2~ 4");
}

#define FUNCTION(name, body) "static int\n" name "(void)\n{\n\t" body "\n\treturn 0;\n}"
#define PARSE FUNCTION("parse", "read_tokens(input);")
#define SOLVE FUNCTION("solve", "iterate(matrix, 100);")
#define PRINT FUNCTION("print", "puts(\"the answer\");")

static void functions_move_whole(UNUSED void **state)
{
	expect_fates(PARSE "\n\n" SOLVE, SOLVE "\n\n" PARSE, "8 9 10 11 12 13 . 1 2 3 4 5 6");
	expect_fates(PARSE "\n\n" SOLVE "\n\n" PRINT, PRINT "\n\n" SOLVE "\n\n" PARSE,
		     "15 16 17 18 19 20 . 8 9 10 11 12 13 . 1 2 3 4 5 6");
	expect_fates(PARSE "\n\n" SOLVE "\n\n" PRINT,
		     SOLVE "\n\n" PRINT "\n\n" FUNCTION("parse", "read_tokens(input, 2);"),
		     "15 16 17 18~ 19 20 . 1 2 3 4 5 6 . 8 9 10 11 12 13");
}

static void a_move_with_two_destinations_is_not_guessed(UNUSED void **state)
{
	expect_fates("release(handle);\na\nb\nc\nd",
		     "a\nb\nc\nrelease(handle);\nd\nrelease(handle);", "- 1 2 3 5");
}

static void ranges_see_lines_of_both_sides(UNUSED void **state)
{
	const struct line_map *map =
		map_of("a\nb\nc\nd\ne\n", "a\n/*\n * why\n */\n\nb\nc\n*p = 1;\nd\ne\n");

	assert_true(line_map_code_changed_between(map, LINE_OLD, 4, 3));
	assert_false(line_map_code_changed_between(map, LINE_OLD, 4, UINT32_MAX));
	assert_false(line_map_code_changed_between(map, LINE_OLD, 1, 3));
	assert_false(line_map_code_changed_between(map, LINE_NEW, 1, 7));
	assert_true(line_map_code_changed_between(map, LINE_OLD, 3, 4));
	assert_true(line_map_code_changed_between(map, LINE_NEW, 7, 9));

	map = map_of("a\nb\nc\nhoisted();\nd\n", "hoisted();\na\nb\nc\nd\n");
	assert_true(line_map_follow(map, LINE_OLD, 4).moved);
	assert_false(line_map_follow(map, LINE_OLD, 1).moved);
	assert_false(line_map_code_changed_between(map, LINE_OLD, 1, 3));
	assert_true(line_map_code_changed_between(map, LINE_NEW, 3, 5));
}

static void expect_run(const struct line_map *map, enum line_side side, uint32_t line,
		       struct changed_run expected)
{
	struct changed_run run = line_map_run_at(map, side, line);

	assert_memory_equal(&run, &expected, sizeof(run));
}

static void a_run_of_changed_lines_is_placed_on_the_new_side(UNUSED void **state)
{
	const struct line_map *map = map_of("a\nb\ngone\nc\n", "one\ntwo\na\nb\nc\n");

	expect_run(map, LINE_NEW, 1, (struct changed_run){0, 2});
	expect_run(map, LINE_NEW, 2, (struct changed_run){0, 2});
	expect_run(map, LINE_OLD, 3, (struct changed_run){4, 0});
}

static const char *random_line(uint64_t *seed)
{
	char *line = pool_new_array(pool, char, 25);

	for (size_t i = 0; i < 24; i++)
		line[i] = (char)('a' + random_below(seed, 26));
	return line;
}

/* Edits, inserts and removes about one line in `rarity` each, and moves one block. */
static void check_random_edits(uint64_t seed, uint32_t count, uint32_t rarity)
{
	struct buffer old_text = {.pool = pool}, new_text = {.pool = pool};
	const char **lines = pool_new_array(pool, const char *, count);
	uint32_t *answers = pool_new_array(pool, uint32_t, count), written = 0;
	uint32_t from = random_below(&seed, count / 2), span = 1 + random_below(&seed, count / 2);
	uint32_t turn = random_below(&seed, span);

	for (uint32_t i = 0; i < count; i++)
		buffer_printf(&old_text, "%s\n", lines[i] = random_line(&seed));
	for (uint32_t place = 0; place < count; place++) {
		uint32_t i = place - from < span ? from + (place - from + turn) % span : place;
		uint32_t change = random_below(&seed, rarity);

		if (change == 0)
			continue;
		for (; random_below(&seed, rarity) == 0; written++)
			buffer_printf(&new_text, "%s\n", random_line(&seed));
		buffer_printf(&new_text, "%s%s\r\n", lines[i], change == 1 ? "+1" : "");
		answers[i] = ++written;
	}
	const struct line_map *map = map_of(buffer_text(&old_text), buffer_text(&new_text));

	for (uint32_t i = 0; i < count; i++) {
		struct line_fate fate = line_map_follow(map, LINE_OLD, i + 1);

		/* A removal and an insertion in one place are a replacement. */
		assert_int_equal(fate.rewritten ? 0 : fate.counterpart, answers[i]);
	}
}

static void random_edits_are_recovered(UNUSED void **state)
{
	for (uint64_t seed = 0; seed < 300; seed++)
		check_random_edits(seed, 60, 8);
	for (uint64_t seed = 0; seed < 4; seed++)
		check_random_edits(seed, 12000, seed % 2 ? 100 : 4000);
}

static void repetitive_texts_give_consistent_maps(UNUSED void **state)
{
	static const char *const lines[] = {"",
					    "}",
					    "\t}",
					    "\treturn result;",
					    "\tcount += step;",
					    "\tcount -= step;",
					    "static int",
					    "\tbreak;",
					    "finish(everything);"};

	for (uint64_t round = 0, seed = 1; round < 1500; round++) {
		struct buffer texts[2] = {{.pool = pool}, {.pool = pool}};

		for (uint32_t left = random_below(&seed, 40); left; left--)
			buffer_printf(&texts[random_below(&seed, 2)], "%s\n",
				      lines[random_below(&seed, COUNT_OF(lines))]);
		map_of(buffer_text(&texts[0]), buffer_text(&texts[1]));
	}
}

static void a_huge_hunk_is_still_paired(UNUSED void **state)
{
	struct buffer old_text = {.pool = pool}, new_text = {.pool = pool};
	uint64_t seed = 1;

	for (int i = 0; i < 10000; i++) {
		const char *line = random_line(&seed);

		buffer_printf(&old_text, "%s\n", line);
		buffer_printf(&new_text, "%s\t%s%s\n", i == 100 ? "new\n" : "", line,
			      i % 50 ? "" : ";");
	}
	const struct line_map *map = map_of(buffer_text(&old_text), buffer_text(&new_text));

	for (uint32_t line = 1; line <= 10000; line++)
		assert_int_equal(line_map_follow(map, LINE_OLD, line).counterpart,
				 line + (line > 100));
}

static void a_text_whose_every_line_is_edited_is_paired_to_its_end(UNUSED void **state)
{
	enum {
		LINES = 70000
	};
	struct buffer old_text = {.pool = pool}, new_text = {.pool = pool};

	for (int i = 0; i < LINES; i++) {
		buffer_printf(&old_text, "f%d(%d);\n", i, i * 7919);
		buffer_printf(&new_text, "g%d(%d);\n", i, i * 7919);
	}
	const struct line_map *map = line_map_between(pool, text_of(buffer_text(&old_text)),
						      text_of(buffer_text(&new_text)));

	assert_int_equal(line_map_follow(map, LINE_OLD, LINES).counterpart, LINES);
	assert_false(line_map_is_partial(map));
}

static void a_map_says_when_too_many_lines_changed_to_search(UNUSED void **state)
{
	struct buffer old_text = {.pool = pool}, new_text = {.pool = pool};

	for (int i = 0; i < 600; i++) {
		buffer_printf(&old_text, "total += weights[%d];\n", i);
		buffer_printf(&new_text, "puts(\"a line of output\"); // %d\n", i);
	}
	assert_true(line_map_is_partial(map_of(buffer_text(&old_text), buffer_text(&new_text))));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_AT_HOME(line_ends_and_outer_space_make_no_difference),
		TEST_AT_HOME(an_edit_pairs_among_inserted_lines),
		TEST_AT_HOME(an_edit_pairs_when_it_moved),
		TEST_AT_HOME(indented_lines_keep_their_places),
		TEST_AT_HOME(functions_move_whole),
		TEST_AT_HOME(a_move_with_two_destinations_is_not_guessed),
		TEST_AT_HOME(ranges_see_lines_of_both_sides),
		TEST_AT_HOME(a_run_of_changed_lines_is_placed_on_the_new_side),
		TEST_AT_HOME(random_edits_are_recovered),
		TEST_AT_HOME(repetitive_texts_give_consistent_maps),
		TEST_AT_HOME(a_huge_hunk_is_still_paired),
		TEST_AT_HOME(a_text_whose_every_line_is_edited_is_paired_to_its_end),
		TEST_AT_HOME(a_map_says_when_too_many_lines_changed_to_search),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
