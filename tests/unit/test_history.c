/* What was mapped where, and what each thread was called, at any moment of a recording. */
#include "tests/unit/expect_error.h"

#include "profile/history.h"
#include "tests/unit/seeded.h"

enum {
	PARENT = 100,
	CHILD = 200,
	PAGE = 0x1000
};

static int set_up(void **state)
{
	struct pool *pool = pool_create(NULL);

	*state = pool_new(pool, struct history);
	history_init(*state, pool);
	return 0;
}

static int tear_down(void **state)
{
	pool_destroy(((struct history *)*state)->pool);
	return 0;
}

static void apply(struct history *history, struct change change)
{
	history_apply(history, &change, (struct instant){change.time, 0});
}

static void map(struct history *history, uint64_t time, uint32_t pid, uint64_t start,
		uint64_t length, const char *path)
{
	apply(history, (struct change){CHANGE_MAP, pid, pid, time, path, .executable = true,
				       .start = start, .length = length});
}

static void fork_task(struct history *history, uint64_t time, uint32_t pid, uint32_t tid)
{
	apply(history, (struct change){CHANGE_FORK, pid, tid, time, .parent_pid = PARENT,
				       .parent_tid = PARENT, .copies_maps = true});
}

static void seal(struct history *history)
{
	history_seal(history, &(struct header){0});
}

static uint32_t moment_at(const struct history *history, uint64_t time)
{
	return history_moment(history, (struct instant){time, 0});
}

static const char *dso_at(const struct history *history, uint64_t time, uint32_t pid,
			  uint64_t address)
{
	struct span span = SPAN_ALWAYS;
	struct code_place place =
		history_place(history, pid, MODE_USER, address, moment_at(history, time), &span);

	return history->dsos.list.items[place.dso].name;
}

static const char *name_at(const struct history *history, uint64_t time, uint32_t tid)
{
	struct span span = SPAN_ALWAYS;

	return history_name(history, tid, moment_at(history, time), &span);
}

static void a_later_map_takes_over_only_what_it_covers(void **state)
{
	map(*state, 10, PARENT, 0x1000, 0x3000, "/a");
	map(*state, 20, PARENT, 0x2000, 0x1000, "/b");
	seal(*state);
	assert_string_equal(dso_at(*state, 9, PARENT, 0x2000), "[unknown]");
	assert_string_equal(dso_at(*state, 19, PARENT, 0x2000), "a");
	assert_string_equal(dso_at(*state, 20, PARENT, 0x2000), "b");
	assert_string_equal(dso_at(*state, 20, PARENT, 0x1fff), "a");
	assert_string_equal(dso_at(*state, 20, PARENT, 0x3000), "a");
	assert_string_equal(dso_at(*state, 20, PARENT, 0x4000), "[unknown]");
}

static void a_child_has_the_maps_of_the_moment_of_its_fork(void **state)
{
	map(*state, 10, PARENT, 0x1000, PAGE, "/before");
	fork_task(*state, 20, CHILD, CHILD);
	map(*state, 30, PARENT, 0x1000, PAGE, "/after");
	map(*state, 40, CHILD, 0x5000, PAGE, "/own");
	seal(*state);
	assert_string_equal(dso_at(*state, 50, CHILD, 0x1000), "before");
	assert_string_equal(dso_at(*state, 50, CHILD, 0x5000), "own");
	assert_string_equal(dso_at(*state, 50, PARENT, 0x5000), "[unknown]");
}

static void a_reused_pid_starts_afresh(void **state)
{
	map(*state, 10, CHILD, 0x1000, PAGE, "/first");
	apply(*state, (struct change){CHANGE_EXIT, CHILD, CHILD, .time = 20});
	fork_task(*state, 30, CHILD, CHILD);
	seal(*state);
	assert_string_equal(dso_at(*state, 25, CHILD, 0x1000), "first");
	assert_string_equal(dso_at(*state, 35, CHILD, 0x1000), "[unknown]");
}

static void a_thread_has_its_parents_name_until_it_takes_its_own(void **state)
{
	apply(*state, (struct change){CHANGE_NAME, PARENT, PARENT, 10, .name = "app"});
	fork_task(*state, 20, PARENT, PARENT + 1);
	apply(*state, (struct change){CHANGE_NAME, PARENT, PARENT + 1, 30, .name = "worker"});
	seal(*state);
	assert_string_equal(name_at(*state, 5, PARENT), "app");
	assert_string_equal(name_at(*state, 25, PARENT + 1), "app");
	assert_string_equal(name_at(*state, 30, PARENT + 1), "worker");
	assert_null(name_at(*state, 30, CHILD));
}

static void the_kernels_maps_serve_every_process_but_no_user_address(void **state)
{
	const uint64_t text = 0xffffffff81000000;
	const struct history *history = *state;
	struct span span = SPAN_ALWAYS;

	apply(*state, (struct change){CHANGE_KERNEL_MAP, .name = "[kernel.kallsyms]_text",
				      .start = text, .length = PAGE});
	seal(*state);

	struct code_place place = history_place(history, CHILD, MODE_KERNEL, text + 8, 1, &span);

	assert_string_equal(history->dsos.list.items[place.dso].name, "[kernel.kallsyms]");
	assert_int_equal(place.offset, text + 8);
	assert_int_equal(history_place(history, CHILD, MODE_USER, text, 1, &span).dso, DSO_UNKNOWN);
}

/* Against a plain search, and the answer must hold for all of the span that comes with it. */
static void any_overlapping_maps_resolve_to_the_latest(void **state)
{
	enum {
		MAPS = 60,
		PAGES = 32
	};
	struct history *history = *state;
	uint64_t seed = 1, starts[MAPS], ends[MAPS];

	for (uint32_t i = 0; i < MAPS; i++) {
		starts[i] = (uint64_t)random_below(&seed, PAGES) * PAGE;
		ends[i] = starts[i] + (uint64_t)(1 + random_below(&seed, PAGES / 4)) * PAGE;
		map(history, i + 1, PARENT, starts[i], ends[i] - starts[i],
		    pool_printf(history->pool, "/%u", i));
	}
	seal(history);
	for (uint64_t address = 8; address < (uint64_t)PAGES * PAGE; address += PAGE) {
		uint32_t latest[MAPS + 1] = {NO_ID};

		for (uint32_t i = 0; i < MAPS; i++)
			latest[i + 1] = starts[i] <= address && address < ends[i] ? i : latest[i];
		for (uint32_t moment = 0; moment <= MAPS; moment++) {
			struct span span = SPAN_ALWAYS;
			struct code_place place =
				history_place(history, PARENT, MODE_USER, address, moment, &span);

			assert_true(span_has(span, moment));
			assert_int_equal(latest[span.from], latest[moment]);
			assert_int_equal(latest[LESSER(span.until - 1, MAPS)], latest[moment]);
			if (latest[moment] == NO_ID) {
				assert_int_equal(place.dso, DSO_UNKNOWN);
				continue;
			}
			assert_int_equal(
				strtoul(history->dsos.list.items[place.dso].name, NULL, 10),
				latest[moment]);
			assert_int_equal(place.offset, address - starts[latest[moment]]);
		}
	}
}

#define history_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		history_test(a_later_map_takes_over_only_what_it_covers),
		history_test(a_child_has_the_maps_of_the_moment_of_its_fork),
		history_test(a_reused_pid_starts_afresh),
		history_test(a_thread_has_its_parents_name_until_it_takes_its_own),
		history_test(the_kernels_maps_serve_every_process_but_no_user_address),
		history_test(any_overlapping_maps_resolve_to_the_latest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
