/* Folding: examples, and properties of seeded sequences. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "query/streams/fold.h"
#include "tests/unit/seeded.h"

enum {
	ROOM = 512,
	ROUNDS = 5000
};

struct word {
	char text[ROOM];
	size_t length;
	bool is_loop;
};

static bool always(UNUSED const void *context, UNUSED const struct fold_item *items,
		   UNUSED size_t count)
{
	return true;
}

static void to_items(const char *text, size_t length, struct fold_item *items)
{
	for (size_t i = 0; i < length; i++)
		items[i] = (struct fold_item){(uint8_t)text[i], (uint32_t)i};
}

/* A loop comes in its least rotation. */
static struct word to_word(const struct fold_item *items, struct folded folded)
{
	struct word word = {.length = folded.count, .is_loop = folded.is_loop};
	uint32_t ids[ROOM] = {0};

	for (size_t i = 0; i < folded.count; i++)
		ids[i] = (uint32_t)items[i].token;

	size_t first = folded.is_loop ? fold_least_rotation(ids, folded.count) : 0;

	for (size_t i = 0; i < folded.count; i++)
		word.text[i] = (char)ids[(first + i) % folded.count];
	return word;
}

static struct word folded_window(const char *text, size_t length)
{
	struct fold_item window[ROOM], out[ROOM];

	to_items(text, length, window);
	return to_word(out, fold_window(window, length, (struct fold_judge){always, NULL}, out));
}

static struct word folded_cycle(const char *text, size_t length)
{
	struct fold_item items[ROOM];

	to_items(text, length, items);
	return to_word(items, (struct folded){fold_cycle(items, length), true});
}

static void expect(const char *window, const char *frames, bool is_loop)
{
	struct word word = folded_window(window, strlen(window));

	assert_string_equal(word.text, frames);
	assert_int_equal(word.is_loop, is_loop);
}

static void test_examples(UNUSED void **state)
{
	expect("a", "a", false);
	expect("aaaaaaaaaaaaaaa", "a", true);
	expect("cabcabca", "abc", true);
	expect("efgabcdef", "abcdefg", true);
	expect("bbbabbbbbabb", "ab", true);
	expect("cabcXabcXa", "Xabc", true);
	expect("XabababY", "XabY", false);
	expect("bababX", "abX", false);
	expect("Xababa", "Xab", false);
	expect("abac", "abac", false);
}

static bool has_repeat(const struct word *word)
{
	for (size_t period = 1; 2 * period <= word->length; period++)
		for (size_t first = 0; first + (word->is_loop ? 1 : 2 * period) <= word->length;
		     first++) {
			size_t same = 0;

			while (same < period &&
			       word->text[(first + same) % word->length] ==
				       word->text[(first + same + period) % word->length])
				same++;
			if (same == period)
				return true;
		}
	return false;
}

static struct word random_word(uint64_t *seed)
{
	struct word word = {.length = 1 + random_below(seed, 40)};
	uint32_t letters = 2 + random_below(seed, 5);

	for (size_t i = 0; i < word.length; i++)
		word.text[i] = (char)('a' + random_below(seed, letters));
	return word;
}

static void expect_complete(const struct word *word, const struct word *folded)
{
	assert_false(has_repeat(folded));
	assert_int_equal(strspn(word->text, folded->text), word->length);
}

static void test_no_repeat_is_left_and_no_token_is_lost(UNUSED void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < ROUNDS; round++) {
		struct word word = random_word(&seed),
			    window = folded_window(word.text, word.length);
		struct fold_item items[ROOM];

		to_items(word.text, word.length, items);

		struct word plain =
			to_word(items, (struct folded){fold_repeats(items, word.length), false});

		expect_complete(&word, &window);
		expect_complete(&word, &plain);
	}
}

static void test_a_cycle_folds_alike_from_every_cut(UNUSED void **state)
{
	uint64_t seed = 2;

	for (int round = 0; round < ROUNDS; round++) {
		struct word word = random_word(&seed), cycle = folded_cycle(word.text, word.length);
		size_t start = random_below(&seed, word.length);

		for (size_t i = word.length; i < ROOM; i++)
			word.text[i] = word.text[i - word.length];

		struct word window =
			folded_window(word.text + start, 2 * word.length + random_below(&seed, 40));

		assert_true(window.is_loop);
		assert_string_equal(window.text, cycle.text);
	}
}

/* One pass of a body such as "a(b(c)d)e", where each bracket repeats 1 to 4 times. */
static void add_pass(const char *body, uint64_t *seed, struct word *trace)
{
	const char *starts[4] = {0};
	uint32_t trips[4] = {0};
	size_t depth = 0;

	for (const char *at = body; *at && trace->length < ROOM; at++) {
		if (*at == '(') {
			starts[++depth] = at;
			trips[depth] = random_below(seed, 4);
		} else if (*at != ')') {
			trace->text[trace->length++] = *at;
		} else if (trips[depth]--) {
			at = starts[depth];
		} else {
			depth--;
		}
	}
}

static void test_nested_loops_fold_to_their_body(UNUSED void **state)
{
	static const char *const bodies[] = {"a(b)cde", "a(bc)(d)e", "a(b(c)d)e", "((ab)c)(de)"};
	uint64_t seed = 3;

	for (int round = 0; round < ROUNDS; round++) {
		const char *body = bodies[random_below(&seed, COUNT_OF(bodies))];
		struct word trace = {0};
		size_t ends[3];

		for (size_t pass = 0; pass < COUNT_OF(ends); pass++) {
			add_pass(body, &seed, &trace);
			ends[pass] = trace.length;
		}
		size_t start = random_below(&seed, ends[0]);
		size_t end = ends[1] + 1 + random_below(&seed, ends[2] - ends[1]);
		struct word window = folded_window(trace.text + start, end - start);

		assert_true(window.is_loop);
		assert_string_equal(window.text, "abcde");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_examples),
		cmocka_unit_test(test_no_repeat_is_left_and_no_token_is_lost),
		cmocka_unit_test(test_a_cycle_folds_alike_from_every_cut),
		cmocka_unit_test(test_nested_loops_fold_to_their_body),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
