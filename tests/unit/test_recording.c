#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <unistd.h>

#include "perfdata/recording.h"

enum {
	SIZE = 6000
};

static void fill(int fd, char byte, size_t from, size_t to)
{
	for (size_t at = from; at < to; at++)
		assert_int_equal(pwrite(fd, &byte, 1, (off_t)at), 1);
}

static bool counts_as_changed(const struct recording *recording, const uint64_t *mark)
{
	struct error *error = recording_check_unchanged(recording, mark);
	bool changed = error && error->kind == ERROR_FILE_CHANGED;

	error_free(error);
	return changed;
}

static void growth_is_told_from_a_larger_file_in_its_place(UNUSED void **state)
{
	SCRATCH_POOL(pool, NULL);
	char path[] = "/tmp/perfq-recording-XXXXXX";
	int fd = mkstemp(path);
	struct recording *recording = NULL;
	uint64_t mark = 0;

	pool_defer_close(pool, fd);
	fill(fd, 'a', 0, SIZE);
	assert_null(recording_open(pool, path, &recording));
	unlink(path);
	assert_null(recording_mark(recording, &mark));
	assert_false(counts_as_changed(recording, NULL));

	fill(fd, 'b', SIZE, SIZE + 10);
	assert_true(counts_as_changed(recording, NULL));
	assert_false(counts_as_changed(recording, &mark));

	fill(fd, 'c', 0, SIZE + 20);
	assert_true(counts_as_changed(recording, &mark));
	assert_int_equal(ftruncate(fd, SIZE - 1), 0);
	assert_true(counts_as_changed(recording, &mark));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(growth_is_told_from_a_larger_file_in_its_place)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
