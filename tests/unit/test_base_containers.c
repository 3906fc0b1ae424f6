/* The containers and the cursor, each against a model too simple to be wrong. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/build_id.h"
#include "base/cursor.h"
#include "base/interner.h"
#include "base/trie.h"
#include "base/warnings.h"
#include "tests/unit/seeded.h"

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void vec_keeps_its_items_through_growth_and_trimming(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	static uint32_t model[5000];
	id_vec vec = {0};
	uint64_t seed = 1;
	size_t seen = 0;

	vec_each (item, &vec)
		fail();
	for (size_t i = 0; i < COUNT_OF(model); i++) {
		model[i] = random_below(&seed, 1000);
		vec_push(pool, &vec, model[i]);
		if (random_below(&seed, 50) == 0)
			vec_trim(pool, &vec);
	}
	assert_memory_equal(vec.items, model, sizeof(model));
	vec_sort(&vec, compare_ids);
	qsort(model, COUNT_OF(model), sizeof(model[0]), compare_ids);
	vec_each (item, &vec)
		assert_int_equal(*item, model[seen++]);
	assert_int_equal(seen, COUNT_OF(model));

	vec_trim(pool, &vec);
	vec_push(pool, &vec, *vec_last(&vec));
	assert_int_equal(*vec_last(&vec), model[COUNT_OF(model) - 1]);
	vec_release(pool, &vec);
	assert_null(vec.items);
}

/* Keys that differ only in high bits, or only in low ones, and the extremes. */
static uint64_t key_of(uint32_t index)
{
	return index % 3 == 0	? index
	       : index % 3 == 1 ? (uint64_t)index << 48
				: 1 - (uint64_t)index;
}

static void idmap_agrees_with_an_array(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	struct idmap map = {.pool = pool};
	uint32_t *model = pool_ids(pool, 3000);
	uint64_t seed = 2;
	size_t count = 0;

	for (uint32_t id = 0; id < 20000; id++) {
		uint32_t index = random_below(&seed, 3000);

		assert_int_equal(idmap_get(&map, key_of(index)), model[index]);
		count += model[index] == NO_ID;
		if (random_below(&seed, 2)) {
			idmap_put(&map, key_of(index), model[index] = id);
		} else {
			model[index] = LESSER(model[index], id);
			assert_int_equal(idmap_get_or_put(&map, key_of(index), id), model[index]);
		}
		assert_int_equal(map.count, count);
	}
	idmap_clear(&map);
	assert_int_equal(idmap_get_or_put(&map, key_of(0), 8), 8);
	assert_int_equal(map.count, 1);
	idmap_release(&map);
	assert_int_equal(idmap_get(&map, key_of(0)), NO_ID);
	assert_int_equal(idmap_get_or_put(&map, key_of(0), 7), 7);
}

struct key {
	uint8_t size, bytes[7];
};

static void interner_numbers_keys_in_order_and_never_moves_them(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	struct interner interner = interner_in(pool);
	static struct key model[4000];
	static const void *places[COUNT_OF(model)];
	uint32_t count = 0;
	uint64_t seed = 3;

	for (size_t round = 0; round < COUNT_OF(model); round++) {
		struct key key = {.size = (uint8_t)random_below(&seed, 8)};
		uint32_t id = 0;

		for (size_t i = 0; i < key.size; i++)
			key.bytes[i] = (uint8_t)random_below(&seed, 3);
		while (id < count && memcmp(&model[id], &key, sizeof(key)) != 0)
			id++;
		assert_int_equal(interner_find(&interner, key.bytes, key.size),
				 id < count ? id : NO_ID);
		assert_int_equal(interner_add(&interner, key.bytes, key.size), id);
		if (id == count) {
			places[count] = interner_get(&interner, id);
			model[count++] = key;
		}
		assert_ptr_equal(interner_get(&interner, id), places[id]);
		assert_memory_equal(places[id], key.bytes, key.size);
		assert_int_equal(((const char *)places[id])[key.size], 0);
	}
}

static void grow_random_trie(struct trie *trie, uint64_t seed)
{
	for (int path = 0; path < 400; path++) {
		uint32_t node = TRIE_ROOT;

		for (uint32_t depth = random_below(&seed, 9); depth > 0; depth--) {
			struct trie_node wanted = {node, random_below(&seed, 3)};

			node = 0;
			while (node < trie->nodes.count &&
			       memcmp(&trie->nodes.items[node], &wanted, sizeof(wanted)) != 0)
				node++;
			assert_int_equal(trie_child(trie, wanted.parent, wanted.label), node);
			assert_memory_equal(&trie->nodes.items[node], &wanted, sizeof(wanted));
		}
	}
}

/* The walk must do what this recursion does. It does not descend below label 0. */
static void expect_walk_below(struct trie_walk *walk, uint32_t parent)
{
	for (uint32_t node = parent + 1; node < walk->trie->nodes.count; node++) {
		bool descend = walk->trie->nodes.items[node].label != 0;

		if (walk->trie->nodes.items[node].parent != parent)
			continue;
		assert_true(trie_walk_next(walk, true));
		assert_true(walk->node == node && !walk->leaving);
		if (descend)
			expect_walk_below(walk, node);
		assert_true(trie_walk_next(walk, descend));
		assert_true(walk->node == node && walk->leaving);
	}
}

static void trie_holds_each_path_once_and_walks_depth_first(UNUSED void **state)
{
	for (uint64_t seed = 0; seed < 5; seed++) {
		SCRATCH_POOL(pool, NULL);
		struct trie trie;

		trie_init(&trie, pool);
		if (seed)
			grow_random_trie(&trie, seed);
		trie_freeze(&trie);
		struct trie_walk walk = {.trie = &trie, .links = trie_link(&trie, pool)};

		expect_walk_below(&walk, TRIE_ROOT);
		assert_false(trie_walk_next(&walk, true));
	}
}

static void a_renumbered_trie_is_the_same_tree_in_walking_order(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	struct trie trie, ordered;
	uint32_t entered = TRIE_ROOT;

	trie_init(&trie, pool);
	grow_random_trie(&trie, 7);
	const uint32_t *ids = trie_renumber(&trie, pool, pool, &ordered);
	struct trie_walk walk = {.trie = &trie, .links = trie_link(&trie, pool)};

	while (trie_walk_next(&walk, true)) {
		struct trie_node node = trie.nodes.items[walk.node];

		if (walk.leaving)
			continue;
		assert_int_equal(ids[walk.node], ++entered);
		assert_int_equal(ordered.nodes.items[entered].parent, ids[node.parent]);
		assert_int_equal(ordered.nodes.items[entered].label, node.label);
	}
	assert_int_equal(ordered.nodes.count, entered + 1);
}

static void buffer_agrees_with_sprintf(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	struct buffer buffer = {.pool = pool};
	static char model[100000];
	size_t length = 0;
	uint64_t seed = 4;

	assert_string_equal(buffer_text(&buffer), "");
	for (int i = 0; i < 300; i++) {
		int width = (int)random_below(&seed, 300);

		length += (size_t)snprintf(model + length, sizeof(model) - length, "%*d,ab", width,
					   i);
		buffer_printf(&buffer, "%*d", width, i);
		buffer_add_char(&buffer, ',');
		buffer_add_text(&buffer, "ab");
	}
	assert_string_equal(buffer_text(&buffer), model);
}

static void cursor_reads_both_orders_at_any_alignment(UNUSED void **state)
{
	static const uint8_t bytes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};
	bool host_is_big = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
	struct cursor little = cursor_over(bytes + 1, 14, host_is_big);
	struct cursor big = cursor_over(bytes + 1, 14, !host_is_big);

	assert_int_equal(cursor_u16(&little), 0x0201);
	assert_int_equal(cursor_u32(&little), 0x06050403);
	assert_int_equal(cursor_u64(&little), 0x0e0d0c0b0a090807);
	assert_int_equal(cursor_u16(&big), 0x0102);
	assert_int_equal(cursor_u32(&big), 0x03040506);
	assert_int_equal(cursor_u64(&big), 0x0708090a0b0c0d0e);
	assert_false(little.overrun || big.overrun);
}

static void cursor_never_passes_its_end(UNUSED void **state)
{
	static const uint8_t bytes[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
	struct cursor cursor = cursor_over(bytes, sizeof(bytes), false);
	struct cursor part = cursor_split(&cursor, 7);

	assert_int_equal(cursor_u64(&part), 0);
	assert_true(part.overrun && !cursor.overrun);
	part = cursor_split(&cursor, 3);
	assert_true(part.overrun && cursor.overrun && cursor_left(&part) == 0);

	cursor = cursor_over(bytes, sizeof(bytes), false);
	assert_null(cursor_take(&cursor, (UINT64_MAX >> 3) + 2, 8)); /* the product wraps to 8 */
	assert_true(cursor.overrun && cursor_left(&cursor) == 0);
}

static void build_ids_are_equal_despite_padding_but_never_when_absent(UNUSED void **state)
{
	static const uint8_t bytes[32] = {0xab, 0x01}, zeros[20];
	struct build_id brief = build_id_from(bytes, 2), padded = build_id_from(bytes, 32);
	struct build_id other = build_id_from(bytes, 1), none = build_id_from(zeros, 20);

	assert_true(build_id_equal(&brief, &padded));
	assert_false(build_id_equal(&brief, &other));
	assert_false(build_id_equal(&none, &none));
	assert_int_equal(padded.size, BUILD_ID_MAX);
	assert_string_equal(build_id_format(&brief).text, "ab01");
}

static void a_warning_is_given_once(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	struct warnings warnings = {.pool = pool};

	for (int i = 0; i < 6; i++)
		warnings_add(&warnings, i < 5 ? "truncated" : "lost-samples", "file %d", i % 2);
	assert_int_equal(warnings.list.count, 3);
	assert_string_equal(warnings.list.items[1].message, "file 1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(vec_keeps_its_items_through_growth_and_trimming),
		cmocka_unit_test(idmap_agrees_with_an_array),
		cmocka_unit_test(interner_numbers_keys_in_order_and_never_moves_them),
		cmocka_unit_test(trie_holds_each_path_once_and_walks_depth_first),
		cmocka_unit_test(a_renumbered_trie_is_the_same_tree_in_walking_order),
		cmocka_unit_test(buffer_agrees_with_sprintf),
		cmocka_unit_test(cursor_reads_both_orders_at_any_alignment),
		cmocka_unit_test(cursor_never_passes_its_end),
		cmocka_unit_test(build_ids_are_equal_despite_padding_but_never_when_absent),
		cmocka_unit_test(a_warning_is_given_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
