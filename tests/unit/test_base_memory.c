/* Pools and the budget. After every test, all that was charged must have been given back. */
#include "tests/unit/expect_error.h"

#include <stdalign.h>

#include "base/budget.h"
#include "base/guard.h"
#include "base/interner.h"
#include "base/shared.h"
#include "base/trie.h"
#include "tests/unit/seeded.h"

enum {
	MIB = 1 << 20
};

static int nothing_is_left(UNUSED void **state)
{
	budget_configure(SIZE_MAX, NULL);
	budget_fail_at(0, 0);
	return budget_used() == 0 ? 0 : -1;
}

static bool is_filled(const uint8_t *bytes, size_t size, uint8_t value)
{
	return size == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/* Sizes on both sides of each change of method: chunk, heap block, huge pages. */
static size_t random_size(uint64_t *seed)
{
	static const size_t near[] = {0, 8, 500, 500, 4096, 70000, 2 * MIB - 40, 5 * MIB};

	return near[random_below(seed, COUNT_OF(near))] + random_below(seed, 4) * (size_t)6;
}

static void arrays_are_zeroed_aligned_apart_and_survive_resizing(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	uint8_t *arrays[12] = {0};
	size_t sizes[COUNT_OF(arrays)] = {0};
	uint64_t seed = 1;

	for (int step = 0; step < 400; step++) {
		uint8_t i = (uint8_t)random_below(&seed, COUNT_OF(arrays));
		size_t size = random_size(&seed);

		assert_true(is_filled(arrays[i], sizes[i], i + 1));
		if (sizes[i] || !size) {
			arrays[i] = pool_resize(pool, arrays[i], sizes[i], size, 1);
			assert_true(is_filled(arrays[i], LESSER(size, sizes[i]), i + 1));
		} else {
			arrays[i] = pool_array(pool, size, 1);
			assert_true(is_filled(arrays[i], size, 0));
		}
		assert_int_equal((uintptr_t)arrays[i] % alignof(max_align_t), 0);
		sizes[i] = size;
		if (size)
			memset(arrays[i], i + 1, size);
		assert_in_range(budget_used() - pool_bytes(pool), 1, 256);
	}
}

static char actions[8];

static void note_action(void *letter)
{
	actions[strlen(actions)] = *(char *)letter;
}

static void children_go_first_then_actions_newest_first(UNUSED void **state)
{
	struct pool *parent = pool_create(NULL), *keeper = pool_create(NULL);
	struct pool *child = pool_create(parent), *adopted = pool_create(parent);

	memset(actions, 0, sizeof(actions));
	pool_defer(child, note_action, "a");
	pool_defer(parent, note_action, "c");
	pool_defer(parent, note_action, "b");
	pool_defer(adopted, note_action, "d");
	pool_charge(adopted, MIB);
	assert_true(pool_bytes(parent) > MIB);
	pool_adopt(keeper, adopted);
	assert_true(pool_bytes(parent) < MIB && pool_bytes(keeper) > MIB);
	pool_destroy(parent);
	assert_string_equal(actions, "abc");
	pool_destroy(keeper);
	assert_string_equal(actions, "abcd");
}

static void texts_are_copied_and_ended(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);

	assert_null(pool_strdup(pool, NULL));
	assert_string_equal(pool_strndup(pool, "abcdef", 3), "abc");
	assert_string_equal(pool_strndup(pool, "ab", 30), "ab");
	assert_int_equal(strlen(pool_printf(pool, "%5000d", 1)), 5000);
}

static struct error *allocate_a_size_that_wraps(void *pool)
{
	pool_array(pool, SIZE_MAX / 8 + 2, 8);
	return NULL;
}

static struct error *allocate_three_mib(void *pool)
{
	pool_array(pool, 3, MIB);
	return NULL;
}

static struct pool *evictable;

static bool evict(void)
{
	bool can = evictable != NULL;

	pool_destroy(TAKE(evictable));
	return can;
}

static void the_budget_reclaims_before_it_refuses(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);

	expect_error(guard_run(allocate_a_size_that_wraps, pool), ERROR_MEMORY, "memory");
	budget_configure(4 * MIB, evict);
	evictable = pool_create(NULL);
	pool_charge(evictable, 2 * MIB);
	expect_error(budget_charge(5 * MIB), ERROR_MEMORY, "4 MiB");
	assert_non_null(evictable); /* no eviction for what can never fit */
	assert_null(guard_run(allocate_three_mib, pool));
	assert_null(evictable);
	expect_error(guard_run(allocate_three_mib, pool), ERROR_MEMORY, "--max-memory");
}

static int open_resources;

static void close_resource(UNUSED void *argument)
{
	open_resources--;
}

static struct error *use_everything(void *parent)
{
	SCRATCH_POOL(pool, parent);
	struct interner interner = interner_in(pool);
	struct trie trie;

	open_resources++;
	pool_defer(pool, close_resource, NULL);
	trie_init(&trie, pool);
	for (uint32_t i = 0; i < 300; i++)
		trie_child(&trie, i / 2, interner_add(&interner, &i, sizeof(i)));
	pool_resize(pool, pool_array(pool, 1, MIB), 1, 3, MIB);
	return NULL;
}

static void a_failure_of_any_allocation_leaks_nothing(UNUSED void **state)
{
	unsigned long nth = 0;

	for (bool failed = true; failed;) {
		struct pool *pool = pool_create(NULL);

		budget_fail_at(++nth, 0);
		struct error *error = guard_run(use_everything, pool);

		failed = error != NULL;
		if (failed)
			expect_error(error, ERROR_MEMORY, "memory");
		pool_destroy(pool);
		assert_int_equal(budget_used(), 0);
		assert_int_equal(open_resources, 0);
	}
	assert_true(nth > 10);
}

#define TEST(name) cmocka_unit_test_teardown(name, nothing_is_left)

static int last_releases;

static void count_last_release(struct shared *shared)
{
	assert_null(hold_take(shared).shared);
	last_releases++;
}

static void a_shared_object_lasts_until_its_last_hold_ends(UNUSED void **state)
{
	size_t before = budget_used();
	struct pool *maker = pool_create(NULL), *borrower = pool_create(NULL);
	struct pool *contents = pool_create(maker);
	struct shared *shared = pool_new(contents, struct shared);
	struct hold first = shared_init(shared, contents, count_last_release);
	struct hold of_table = hold_take(shared);

	hold_give(maker, &first);
	hold_release(&first);
	shared_hold(borrower, shared);
	pool_destroy(maker);
	hold_release(&of_table);
	hold_release(&of_table);
	assert_int_equal(last_releases, 0);
	pool_destroy(borrower);
	assert_int_equal(last_releases, 1);
	assert_int_equal(budget_used(), before);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(arrays_are_zeroed_aligned_apart_and_survive_resizing),
		TEST(children_go_first_then_actions_newest_first),
		TEST(texts_are_copied_and_ended),
		TEST(the_budget_reclaims_before_it_refuses),
		TEST(a_failure_of_any_allocation_leaks_nothing),
		cmocka_unit_test(a_shared_object_lasts_until_its_last_hold_ends),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
