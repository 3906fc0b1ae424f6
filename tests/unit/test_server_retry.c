/* Which failures for want of memory get another attempt. */
#include "tests/unit/expect_error.h"

#include "server/work/oom_retry.h"

static const struct job job;

struct failing {
	struct error *error;
	int attempts;
};

static struct error *succeed(UNUSED void *unused)
{
	return NULL;
}

/* Fails the first time, while another request comes and goes. */
static struct error *fail_beside_another(void *argument)
{
	struct failing *failing = argument;

	failing->attempts++;
	assert_null(oom_retry(&job, succeed, NULL));
	return TAKE(failing->error);
}

static void a_shortage_is_retried_whatever_its_text(UNUSED void **state)
{
	struct failing failing = {
		.error =
			error_new(ERROR_MEMORY, "too many samples for the daemon's memory budget")};

	assert_null(oom_retry(&job, fail_beside_another, &failing));
	assert_int_equal(failing.attempts, 2);
}

static void a_permanent_error_is_not_retried_though_it_was_passed_on(UNUSED void **state)
{
	struct error *wrapped =
		error_wrap(error_make_permanent(error_new(ERROR_MEMORY, "huge")), "cannot load");
	struct failing failing = {.error = error_copy(wrapped)};

	error_free(wrapped);
	expect_error(oom_retry(&job, fail_beside_another, &failing), ERROR_MEMORY, "huge");
	assert_int_equal(failing.attempts, 1);
}

static struct error *fail_until_background_ends(void *argument)
{
	struct failing *failing = argument;

	if (failing->attempts++ == 0)
		oom_retry_end_background();
	return TAKE(failing->error);
}

static void a_shortage_is_retried_beside_background_work_but_not_alone(UNUSED void **state)
{
	struct failing failing = {.error = error_new(ERROR_MEMORY, "short")};

	oom_retry_begin_background();
	assert_null(oom_retry(&job, fail_until_background_ends, &failing));
	assert_int_equal(failing.attempts, 2);

	failing.error = error_new(ERROR_MEMORY, "short");
	expect_error(oom_retry(&job, fail_until_background_ends, &failing), ERROR_MEMORY, "short");
	assert_int_equal(failing.attempts, 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_shortage_is_retried_whatever_its_text),
		cmocka_unit_test(a_permanent_error_is_not_retried_though_it_was_passed_on),
		cmocka_unit_test(a_shortage_is_retried_beside_background_work_but_not_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
