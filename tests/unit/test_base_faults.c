/* Errors, guards, cancellation, files that change, and parallel loops. */
#include "tests/unit/expect_error.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/guard.h"
#include "base/job.h"
#include "base/lock.h"
#include "base/parallel.h"
#include "base/shared.h"

static void errors_keep_their_kind_and_gain_context(UNUSED void **state)
{
	struct error *error = error_wrap(error_errno(EACCES, "cannot open %s", "a"), "side %d", 2);

	expect_error(error_copy(error), ERROR_PERMISSION,
		     "side 2: cannot open a: Permission denied");
	error_free(error);
}

static pthread_mutex_t outer_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t inner_lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_locked(pthread_mutex_t *mutex)
{
	return pthread_mutex_trylock(mutex) != 0 || pthread_mutex_unlock(mutex) != 0;
}

static struct error *raise_under_inner_lock(UNUSED void *argument)
{
	guard_lock(&inner_lock);
	guard_raise(error_new(ERROR_LIMIT, "inner"));
}

static struct error *raise_under_outer_lock(UNUSED void *argument)
{
	guard_lock(&outer_lock);
	expect_error(guard_run(raise_under_inner_lock, NULL), ERROR_LIMIT, "inner");
	assert_true(is_locked(&outer_lock) && !is_locked(&inner_lock));
	guard_raise(error_new(ERROR_IO, "outer"));
}

static void a_guard_releases_only_the_locks_taken_inside_it(UNUSED void **state)
{
	expect_error(guard_run(raise_under_outer_lock, NULL), ERROR_IO, "outer");
	assert_false(is_locked(&outer_lock));
}

/* The pool has room left, so that this asks the budget for nothing. */
static void allocate_a_little(struct shared *shared)
{
	pool_strdup(shared->pool, "text");
}

static void charge_a_little(struct shared *shared)
{
	pool_charge(shared->pool, 1);
}

static void poll_the_job(UNUSED struct shared *shared)
{
	job_poll();
}

static void end_a_hold(struct shared *shared)
{
	struct hold hold = hold_take(shared);

	hold_release(&hold);
}

static void expect_abort_under_short_lock(void (*action)(struct shared *), const char *message)
{
	struct pool *pool = pool_create(NULL);
	struct hold hold = shared_init(pool_new(pool, struct shared), pool, NULL);
	char said[200] = "";
	int ends[2], status;

	short_lock(&inner_lock);
	short_unlock(&inner_lock);
	action(hold.shared);
	assert_int_equal(pipe(ends), 0);
	if (fork() == 0) {
		prctl(PR_SET_DUMPABLE, 0);
		dup2(ends[1], STDERR_FILENO);
		short_lock(&inner_lock);
		action(hold.shared);
		_exit(0);
	}
	close(ends[1]);
	wait(&status);
	assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
	assert_true(read(ends[0], said, sizeof(said) - 1) > 0);
	assert_non_null(strstr(said, message));
	close(ends[0]);
	hold_release(&hold);
}

static void a_build_with_checks_aborts_on_misuse_of_a_short_lock(UNUSED void **state)
{
	if (!ENABLE_CHECKS)
		skip();
	expect_abort_under_short_lock(allocate_a_little, "must not allocate under a short lock");
	expect_abort_under_short_lock(charge_a_little, "must not allocate");
	expect_abort_under_short_lock(poll_the_job, "must not poll");
	expect_abort_under_short_lock(end_a_hold, "must not end a hold");
}

static struct error *touch_under_lock(void *byte)
{
	guard_lock(&inner_lock);
	(void)*(volatile char *)byte;
	guard_unlock(&inner_lock);
	return NULL;
}

static struct error *touch_under_inner_guard(void *byte)
{
	return error_wrap(guard_run(touch_under_lock, byte), "inner");
}

static void a_mapped_file_that_shrinks_is_an_error_each_time(UNUSED void **state)
{
	size_t size = 1 << 17;
	int fd = memfd_create("shrinking", MFD_CLOEXEC);

	assert_int_equal(ftruncate(fd, (off_t)size), 0);
	char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

	assert_null(guard_run_mapped("a.data", touch_under_lock, bytes + size - 1));
	assert_int_equal(ftruncate(fd, 1), 0);
	for (int i = 0; i < 3; i++) {
		expect_error(guard_run_mapped("a.data", touch_under_lock, bytes + size - 1),
			     ERROR_FILE_CHANGED, "a.data");
		assert_false(is_locked(&inner_lock));
	}
	expect_error(guard_run_mapped("a.data", touch_under_inner_guard, bytes + size - 1),
		     ERROR_FILE_CHANGED, "inner: a.data");
	munmap(bytes, size);
	close(fd);
}

static void a_file_is_known_across_a_rename_but_not_a_cut(UNUSED void **state)
{
	struct pool *pool = pool_create(NULL);
	char path[] = "/tmp/perfq-test-XXXXXX", text[4] = "";
	int writer = mkstemp(path);
	char *renamed = pool_printf(pool, "%s.old", path);
	struct file file;

	assert_int_equal(write(writer, "abcdef", 6), 6);
	assert_null(file_open(pool, path, &file));
	assert_int_equal(rename(path, renamed) | unlink(renamed), 0);
	assert_true(file_is_unchanged(&file));
	assert_null(file_read(&file, path, 2, 3, text));
	assert_string_equal(text, "cde");

	assert_int_equal(ftruncate(writer, 4), 0);
	assert_false(file_is_unchanged(&file));
	expect_error(file_read(&file, path, 2, 3, text), ERROR_FILE_CHANGED, path);
	close(writer);
	pool_destroy(pool);
	assert_int_equal(fcntl(file.fd, F_GETFD), -1);
}

static void only_regular_files_are_opened(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	char folder[] = "/tmp/perfq-test-XXXXXX";
	char *fifo = pool_printf(pool, "%s/fifo", mkdtemp(folder));
	struct file file;

	expect_error(file_open(pool, fifo, &file), ERROR_NOT_FOUND, fifo);
	assert_int_equal(mkfifo(fifo, 0600), 0);
	expect_error(file_open(pool, fifo, &file), ERROR_NOT_A_FILE, "FIFO");
	expect_error(file_open(pool, folder, &file), ERROR_NOT_A_FILE, "folder");
	expect_error(file_open(pool, "/dev/null", &file), ERROR_NOT_A_FILE, "device");
	unlink(fifo);
	rmdir(folder);
}

static struct error *poll_ten_times(void *polls)
{
	for (int *done = polls; *done < 10; ++*done)
		job_poll();
	return NULL;
}

static void a_job_stops_at_the_poll_that_finds_it_cancelled(UNUSED void **state)
{
	for (int nth = 1; nth <= 11; nth++) {
		struct job job = {.polls_left = nth};
		int polls = 0;
		struct error *error = job_run(&job, poll_ten_times, &polls);

		if (nth <= 10)
			expect_error(error, ERROR_CANCELLED, "cancelled");
		else
			assert_null(error);
		assert_int_equal(polls, nth - 1);
		assert_null(job_current());
	}
}

enum {
	SIDE = 40
};

static atomic_int visits[SIDE][SIDE];

static void visit_cell(void *row, size_t column)
{
	job_poll();
	((atomic_int *)row)[column]++;
}

static void visit_row(UNUSED void *context, size_t row)
{
	parallel_each(SIDE, visit_cell, visits[row]);
}

static struct error *visit_all(UNUSED void *argument)
{
	parallel_each(SIDE, visit_row, NULL);
	return NULL;
}

static void nested_loops_take_each_index_once_and_can_be_cancelled(UNUSED void **state)
{
	for (size_t threads = 1; threads <= 8; threads *= 2) {
		parallel_set_threads(threads);
		memset(visits, 0, sizeof(visits));
		assert_null(job_run(&(struct job){0}, visit_all, NULL));
		for (size_t i = 0; i < (size_t)SIDE * SIDE; i++)
			assert_int_equal(visits[i / SIDE][i % SIDE], 1);
		expect_error(job_run(&(struct job){.polls_left = 100}, visit_all, NULL),
			     ERROR_CANCELLED, "cancelled");
	}
}

/* All four steps run at once, or none ends; then all but the first fail, in any order. */
static struct error *meet_then_fail(void *barrier, size_t index)
{
	pthread_barrier_wait(barrier);
	if (index == 2)
		guard_raise(error_new(ERROR_MEMORY, "step 2"));
	return index ? error_new(ERROR_IO, "step %zu", index) : NULL;
}

static void steps_run_side_by_side_and_the_lowest_failure_wins(UNUSED void **state)
{
	pthread_barrier_t barrier;

	parallel_set_threads(4);
	pthread_barrier_init(&barrier, NULL, 4);
	for (int round = 0; round < 50; round++)
		expect_error(parallel_for(4, meet_then_fail, &barrier), ERROR_IO, "step 1");
	assert_null(parallel_for(0, meet_then_fail, &barrier));
	pthread_barrier_destroy(&barrier);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(errors_keep_their_kind_and_gain_context),
		cmocka_unit_test(a_guard_releases_only_the_locks_taken_inside_it),
		cmocka_unit_test(a_build_with_checks_aborts_on_misuse_of_a_short_lock),
		cmocka_unit_test(a_mapped_file_that_shrinks_is_an_error_each_time),
		cmocka_unit_test(a_file_is_known_across_a_rename_but_not_a_cut),
		cmocka_unit_test(only_regular_files_are_opened),
		cmocka_unit_test(a_job_stops_at_the_poll_that_finds_it_cancelled),
		cmocka_unit_test(nested_loops_take_each_index_once_and_can_be_cancelled),
		cmocka_unit_test(steps_run_side_by_side_and_the_lowest_failure_wins),
	};

	alarm(120); /* a deadlock fails, and does not hang */
	return cmocka_run_group_tests(tests, NULL, NULL);
}
