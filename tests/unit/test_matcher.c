/* The matcher's parts: the two ways to pair, what it reads in names, and the likeness of bodies. */
#include "tests/unit/expect_error.h"

#include "query/match/candidate.h"
#include "tests/unit/seeded.h"

enum {
	ITEMS = 8,
	ROUNDS = 500
};

static const struct idmap no_renames;

/* A thing is its own entry in `partners`, which join() points at the other. */
struct game {
	void *partners[2][ITEMS];
	struct match_item items[2][ITEMS];
	double scores[ITEMS][ITEMS];
};

static match_item_vec side_of(struct game *game, size_t side)
{
	for (size_t i = 0; i < ITEMS; i++)
		game->items[side][i].thing = &game->partners[side][i];
	return (match_item_vec){game->items[side], ITEMS, ITEMS};
}

static void join(UNUSED void *context, void *old, void *new)
{
	assert_null(*(void **)old);
	assert_null(*(void **)new);
	*(void **)old = new;
	*(void **)new = old;
}

static double score(void *context, void *old, void *new)
{
	struct game *game = context;

	return game->scores[(void **)old - game->partners[0]][(void **)new - game->partners[1]];
}

static bool are_paired(const struct game *game, size_t old, size_t new)
{
	return game->partners[0][old] == &game->partners[1][new];
}

static size_t holders(const struct game *game, uint64_t key)
{
	size_t count = 0;

	for (size_t i = 0; i < ITEMS; i++)
		count += (size_t)(game->items[0][i].key == key) + (game->items[1][i].key == key);
	return count;
}

static void a_key_pairs_only_its_two_sole_holders(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);

	for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
		struct game game = {0};
		match_item_vec old = side_of(&game, 0), new = side_of(&game, 1);

		for (size_t i = 0; i < ITEMS; i++) {
			old.items[i].key = random_below(&seed, ITEMS);
			new.items[i].key = random_below(&seed, ITEMS);
		}
		match_unique_keys(pool, &old, &new, join, &game);
		for (size_t o = 0; o < ITEMS; o++)
			for (size_t n = 0; n < ITEMS; n++)
				assert_int_equal(are_paired(&game, o, n),
						 old.items[o].key &&
							 old.items[o].key ==
								 new.items[n].key &&holders(
									 &game, old.items[o].key) ==
								 2);
	}
}

static bool beats_all_rivals(const struct game *game, size_t old, size_t new)
{
	double together = game->scores[old][new];

	for (size_t i = 0; i < ITEMS; i++)
		if ((i != old && game->scores[i][new] >= together) ||
		    (i != new && game->scores[old][i] >= together))
			return false;
	return together > 0;
}

static void scores_pair_only_mutual_favourites_and_never_a_tie(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);

	for (uint64_t round = 0, seed = 2; round < ROUNDS; round++) {
		struct game game = {0};
		match_item_vec old = side_of(&game, 0), new = side_of(&game, 1);

		for (size_t i = 0; i < ITEMS; i++)
			game.scores[random_below(&seed, ITEMS)][random_below(&seed, ITEMS)] =
				random_below(&seed, 4);
		match_best_scores(pool, &old, &new, score, join, &game);
		for (size_t o = 0; o < ITEMS; o++)
			for (size_t n = 0; n < ITEMS; n++)
				assert_int_equal(are_paired(&game, o, n),
						 beats_all_rivals(&game, o, n));
	}
}

static bool differ_only_in_counters(const char *a, const char *b)
{
	return name_has_counter(a) && name_has_counter(b) &&
	       hash_without_counters(a, &no_renames) == hash_without_counters(b, &no_renames);
}

static void a_compilers_counters_are_told_from_a_programmers_digits(UNUSED void **state)
{
	assert_true(differ_only_in_counters("main::{lambda(int)#1}::operator()",
					    "main::{lambda(int)#12}::operator()"));
	assert_true(differ_only_in_counters("run<main::$_0>", "run<main::$_3>"));
	assert_true(differ_only_in_counters("solve._omp_fn.0", "solve._omp_fn.1"));
	assert_false(differ_only_in_counters("pass1::{lambda()#1}", "pass2::{lambda()#1}"));
	assert_false(name_has_counter("sha256_block"));
}

static void gos_numbers_are_told_from_a_programmers(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	static const char *const names[][2] = {
		{"net/http.(*Server).Serve.func12.3", "net/http.(*Server).Serve.func*.*"},
		{"main.run.gowrap1", "main.run.gowrap*"},
		{"main.run.func2.deferwrap1", "main.run.func*.deferwrap*"},
		{"main.walk[go.shape.int]-range1", "main.walk[go.shape.int]-range*"},
		{"main.func1", NULL},
		{"example.org/x.func1", NULL},
		{"main.T.func1st", NULL},
		{"parse.isra.0", NULL},
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (!same_text(name_without_serials(pool, names[i][0], go_serial), names[i][1]))
			fail_msg("%s", names[i][0]);
}

static uint64_t renamed(const char *name, const struct idmap *renames)
{
	return hash_renamed(name, name + strlen(name), renames, 1);
}

static void a_renamed_class_explains_the_names_that_mention_it(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	struct idmap renames = {.pool = pool};

	assert_int_not_equal(renamed("sort<Cart>", &renames), renamed("sort<Basket>", &renames));
	renames_learn(&renames, "shop::Cart::total()", "shop::Basket::total()");
	assert_int_equal(renamed("sort<Cart>", &renames), renamed("sort<Basket>", &renames));
	assert_int_not_equal(renamed("sort<Cart>", &renames), renamed("sort<Order>", &renames));
}

static void instances_and_special_members_stay_apart(UNUSED void **state)
{
	assert_int_equal(hash_generic_arguments("f<int>(char)", &no_renames),
			 hash_generic_arguments("g<int>(long)", &no_renames));
	assert_int_not_equal(hash_generic_arguments("f<int>()", &no_renames),
			     hash_generic_arguments("f<int*>()", &no_renames));
	assert_int_not_equal(hash_kind_of_member("Box::Box()"), hash_kind_of_member("Box::~Box()"));
	assert_true(names_have_one_scope("a::f<int>(int)", "a::f<long>()"));
	assert_false(names_have_one_scope("a::f()", "b::f()"));
}

static const struct source_body *body_of(struct pool *pool, const char *source)
{
	const struct source_text *text;

	assert_null(source_text_from_buffer(pool, "app.c", source, strlen(source), &text));
	return body_read(pool, lexer_at_line(text, DIALECT_C, 1), NO_ID, false);
}

static void bodies_compare_by_their_tokens(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	const struct source_body *plain =
		body_of(pool, "int f(int n) { total += weigh(n) * 31; return total; }\nint g;");
	const struct source_body *spaced = body_of(
		pool, "long h(long n)\n{\n\ttotal += weigh(n)*31; /* } */\n\treturn total;\n}");
	const struct source_body *respelt =
		body_of(pool, "int f(int k) { sum += weigh(k) * 31; return sum; }");
	const struct source_body *other =
		body_of(pool, "int f(int n) { puts(names[n & 7]); return 0; }");

	assert_int_equal(body_hash(plain, &no_renames), body_hash(spaced, &no_renames));
	assert_int_not_equal(body_hash(plain, &no_renames), body_hash(respelt, &no_renames));
	assert_int_equal(body_shape(pool, plain, &no_renames),
			 body_shape(pool, respelt, &no_renames));
	assert_true(body_likeness(pool, plain, spaced, &no_renames) == 1);
	assert_true(body_likeness(pool, plain, other, &no_renames) < 0.1);
}

static void a_brace_in_any_kind_of_string_does_not_end_a_body(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	const struct source_body *body = body_of(
		pool, "int f(void) {\n\tput('\\\"', '}', R\"(\n}\n)\");\n\treturn 0;\n}\nint g;");

	assert_int_equal(body->lines, 6);
	assert_int_equal(body->tokens.count, 13);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_key_pairs_only_its_two_sole_holders),
		cmocka_unit_test(scores_pair_only_mutual_favourites_and_never_a_tie),
		cmocka_unit_test(a_compilers_counters_are_told_from_a_programmers_digits),
		cmocka_unit_test(gos_numbers_are_told_from_a_programmers),
		cmocka_unit_test(a_renamed_class_explains_the_names_that_mention_it),
		cmocka_unit_test(instances_and_special_members_stay_apart),
		cmocka_unit_test(bodies_compare_by_their_tokens),
		cmocka_unit_test(a_brace_in_any_kind_of_string_does_not_end_a_body),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
