/* The cache and its shared loads, over profiles whose loads end when the test says so. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/guard.h"
#include "server/cache/cache.h"
#include "server/cache/forecast.h"
#include "server/cache/loader.h"
#include "server/work/priority.h"

enum {
	PROFILE_BYTES = 10 << 20
};

struct profile {
	struct recording *recording;
	struct shared shared;
};

static atomic_bool loads_may_end;
static atomic_int loads_begun, loads_cancelled, load_niceness;
static char folder[] = "/tmp/perfq-cache-XXXXXX";

#define AWAIT(condition)                                           \
	for (int tries = 0; !(condition); tries++, usleep(1000)) { \
		assert_true(tries < 60000);                        \
	}

static struct error *pretend_to_index(void *argument)
{
	struct profile *profile = argument;

	loads_begun++;
	while (!loads_may_end && !ends_with(profile->recording->path, "quick")) {
		job_progress("load", NULL, 5, 10);
		load_niceness = getpriority(PRIO_PROCESS, (id_t)gettid());
		usleep(1000);
	}
	pool_charge(profile->recording->pool, PROFILE_BYTES);
	return NULL;
}

struct error *profile_load(struct pool *holder, struct recording *recording,
			   UNUSED const struct symbol_options *options, struct profile **out)
{
	struct profile *profile = pool_new(recording->pool, struct profile);
	struct hold hold = shared_init(&profile->shared, recording->pool, NULL);

	profile->recording = recording;
	hold_give(holder, &hold);
	struct error *error = guard_run(pretend_to_index, profile);

	loads_cancelled += error && error->kind == ERROR_CANCELLED;
	*out = profile;
	return error;
}

struct shared *profile_shared(struct profile *profile)
{
	return &profile->shared;
}

const struct recording *profile_recording(const struct profile *profile)
{
	return profile->recording;
}

uint64_t profile_sample_count(UNUSED const struct profile *profile)
{
	return 0;
}

size_t profile_bytes(UNUSED const struct profile *profile)
{
	return PROFILE_BYTES;
}

struct error *forecast_load(UNUSED const struct recording *recording)
{
	return NULL;
}

static const char *const file_names[] = {"a", "b", "c", "quick"};

struct asker {
	char path[64];
	struct pool *pool;
	struct job job;
	pthread_t thread;
	atomic_bool has_heard_of_load;
	struct profile *profile;
	struct error *error;
};

static void hear(struct job *job, const struct progress *progress)
{
	struct asker *asker = job->owner;

	if (progress->done == 5 && same_text(progress->path, asker->path))
		asker->has_heard_of_load = true;
}

static struct error *get_profile(void *argument)
{
	struct asker *asker = argument;

	asker->pool = pool_create(NULL);
	return loader_get(asker->pool, &(struct load_request){.path = asker->path}, 1,
			  &asker->profile);
}

static void *run_asker(void *argument)
{
	struct asker *asker = argument;

	asker->error = job_run(&asker->job, get_profile, asker);
	return NULL;
}

static void ask(struct asker *asker, const char *name)
{
	*asker = (struct asker){.job = {.on_progress = hear, .owner = asker}};
	snprintf(asker->path, sizeof(asker->path), "%s/%s", folder, name);
	assert_int_equal(pthread_create(&asker->thread, NULL, run_asker, asker), 0);
}

static const char *outcome(struct asker *asker)
{
	pthread_join(asker->thread, NULL);
	const char *kind = asker->error ? error_kind_name(asker->error->kind) : "loaded";

	error_free(asker->error);
	return kind;
}

static const char *leave(struct asker *asker)
{
	const char *kind = outcome(asker);

	pool_destroy(asker->pool);
	return kind;
}

static const char *use(const char *name)
{
	struct asker asker;

	ask(&asker, name);
	return leave(&asker);
}

static void assert_cached(const char *expected)
{
	SCRATCH_POOL(pool, NULL);
	struct buffer names = {.pool = pool};
	size_t count;
	const struct cached_profile *list = cache_list(pool, &count);

	for (size_t i = 0; i < count; i++)
		buffer_printf(&names, "%s%s", i ? " " : "",
			      base_name(list[i].profile->recording->path));
	assert_string_equal(buffer_text(&names), expected);
}

static void two_wait_for_a_load(struct asker *first, struct asker *second)
{
	loads_may_end = false;
	ask(first, "a");
	ask(second, "a");
	AWAIT(first->has_heard_of_load && second->has_heard_of_load);
}

static void a_load_outlives_the_waiter_that_started_it(UNUSED void **state)
{
	struct asker first, second;

	two_wait_for_a_load(&first, &second);
	first.job.cancelled = true;
	assert_string_equal(leave(&first), "cancelled");
	loads_may_end = true;
	assert_string_equal(leave(&second), "loaded");
	assert_int_equal(loads_begun, 1);
	assert_cached("a");
}

static void the_last_waiter_cancels_the_load(UNUSED void **state)
{
	struct asker first, second;

	two_wait_for_a_load(&first, &second);
	first.job.cancelled = second.job.cancelled = true;
	assert_string_equal(leave(&first), "cancelled");
	assert_string_equal(leave(&second), "cancelled");
	AWAIT(loads_cancelled == 1);
	loads_may_end = true;
	assert_string_equal(use("a"), "loaded");
	assert_int_equal(loads_begun, 2);
}

static void a_long_load_gives_way_to_other_work(UNUSED void **state)
{
	int usual = getpriority(PRIO_PROCESS, 0);
	struct asker first, second;

	two_wait_for_a_load(&first, &second);
	assert_string_equal(use("quick"), "loaded");
	assert_int_equal(load_niceness, usual);
	AWAIT((priority_make_way(), load_niceness == LESSER(usual + 10, 19)));
	loads_may_end = true;
	assert_string_equal(leave(&first), "loaded");
	assert_string_equal(leave(&second), "loaded");
	assert_ptr_equal(first.profile, second.profile);
}

static void the_least_recently_used_goes_and_comes_back(UNUSED void **state)
{
	use("a");
	use("b");
	use("a");
	use("c");
	assert_cached("c a");
	use("b");
	assert_cached("b c");
	assert_int_equal(loads_begun, 4);
}

static void what_is_in_use_stays(UNUSED void **state)
{
	struct asker first, second;

	ask(&first, "a");
	outcome(&first);
	ask(&second, "b");
	outcome(&second);
	assert_string_equal(use("c"), "out-of-memory");
	assert_cached("b a");

	assert_true(cache_drop(first.profile));
	assert_cached("b");
	assert_true(budget_used() > 2 * PROFILE_BYTES);
	pool_destroy(first.pool);
	assert_string_equal(use("c"), "loaded");
	pool_destroy(second.pool);
}

static int start_empty(UNUSED void **state)
{
	loads_may_end = true;
	loads_begun = loads_cancelled = 0;
	return 0;
}

static int check_nothing_is_left(UNUSED void **state)
{
	AWAIT(!cache_is_loading());
	while (cache_evict())
		continue;
	return budget_used() != 0;
}

static int create_files(UNUSED void **state)
{
	if (!mkdtemp(folder) || chdir(folder) != 0)
		return -1;
	for (size_t i = 0; i < COUNT_OF(file_names); i++)
		if (mknod(file_names[i], S_IFREG | 0600, 0) != 0)
			return -1;
	budget_configure(PROFILE_BYTES * 5 / 2, cache_evict);
	return 0;
}

static int remove_files(UNUSED void **state)
{
	for (size_t i = 0; i < COUNT_OF(file_names); i++)
		unlink(file_names[i]);
	return chdir("/") || rmdir(folder);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start_empty, check_nothing_is_left)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_load_outlives_the_waiter_that_started_it),
		TEST(the_last_waiter_cancels_the_load),
		TEST(a_long_load_gives_way_to_other_work),
		TEST(the_least_recently_used_goes_and_comes_back),
		TEST(what_is_in_use_stays),
	};

	return cmocka_run_group_tests(tests, create_files, remove_files);
}
