/* Claims on a copy of this very program, as that file changes, breaks or outgrows the budget. */
#include "tests/unit/expect_error.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/guard.h"
#include "base/parallel.h"
#include "symbols/binary_elf.h"
#include "symbols/find/sample_clock.h"
#include "symbols/find/search.h"
#include "symbols/registry.h"
#include "symbols/symbol_list.h"
#include "tests/unit/seeded.h"

static const int64_t SECOND = 1000000000;

struct scene {
	struct pool *pool;
	char folder[32];
	const char *path;
	struct text program;
	struct code_description code;
	struct recording_site site;
};

static void write_in_place(const char *path, const void *bytes, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	assert_int_equal(write(fd, bytes, size), size);
	close(fd);
}

static void set_mtime(const char *path, int64_t time)
{
	struct timespec times[2] = {{0, UTIME_OMIT}, {time / SECOND, time % SECOND}};

	assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
}

/* Describes the file as a recording without build-ids that has just ended would. */
static void record(struct scene *scene)
{
	SCRATCH_POOL(scratch, scene->pool);
	struct file file;

	assert_null(file_open(scratch, scene->path, &file));
	scene->code = (struct code_description){.kind = CODE_FILE,
						.path = scene->path,
						.device_major = major(file.identity.device),
						.device_minor = minor(file.identity.device),
						.inode = file.identity.inode,
						.inode_generation = stamp_of(&file).generation};
	scene->site = (struct recording_site){.modified_ns = stamp_of(&file).changed_ns};
}

static int set_up(void **state)
{
	struct pool *pool = pool_create(NULL);
	struct scene *scene = pool_new(pool, struct scene);

	*scene = (struct scene){.pool = pool, .folder = "/tmp/perfq-claims-XXXXXX"};
	assert_non_null(mkdtemp(scene->folder));
	scene->path = pool_printf(pool, "%s/app", scene->folder);
	scene->program = text_of_file(pool, "/proc/self/exe", SIZE_MAX);
	write_in_place(scene->path, scene->program.at, text_size(scene->program));
	record(scene);
	*state = scene;
	return 0;
}

static int tear_down(void **state)
{
	struct scene *scene = *state;

	unlink(scene->path);
	rmdir(scene->folder);
	pool_destroy(scene->pool);
	budget_configure(SIZE_MAX, NULL);
	return budget_used() == 0 && registry_usage().binaries == 0 ? 0 : -1;
}

static struct claim *claim_in(struct pool *pool, const struct scene *scene)
{
	return claim_create(pool, &scene->code, &scene->site, NULL);
}

static enum verification verdict_of(const struct scene *scene)
{
	SCRATCH_POOL(pool, scene->pool);

	return claim_resolve(claim_in(pool, scene))->verification;
}

static const struct symbol *main_of(struct binary *binary)
{
	for (uint32_t i = 0; i < binary_symbol_count(binary); i++)
		if (strcmp(binary_symbol_name(binary, i), "main") == 0)
			return binary_symbol(binary, i);
	return NULL;
}

static void claims_share_a_binary_that_outlives_its_file(void **state)
{
	struct scene *scene = *state;
	struct claim *claim = claim_in(scene->pool, scene);
	const struct binding *binding = claim_resolve(claim);

	assert_int_equal(binding->verification, BINARY_VERIFIED);
	write_in_place(scene->path, "gone", 4);
	assert_ptr_equal(claim_resolve(claim), binding);

	const struct symbol *symbol = main_of(binding->binary);

	assert_non_null(binary_bytes(binding->binary, symbol->start, symbol->size));
	assert_non_null(binary_open_elf(binding->binary, ELF_ROLE_CODE, scene->pool));
	assert_ptr_equal(claim_resolve(claim_in(scene->pool, scene))->binary, binding->binary);
	assert_int_equal(registry_usage().binaries, 1);
}

static void another_inode_or_generation_is_stale(void **state)
{
	struct scene *scene = *state;

	scene->code.inode++;
	assert_int_equal(verdict_of(scene), BINARY_STALE);
	scene->site.hostname = "some other machine";
	assert_int_equal(verdict_of(scene), BINARY_UNVERIFIED);
	record(scene);
	if (!scene->code.inode_generation)
		skip();
	scene->code.inode_generation ^= 0x100;
	assert_int_equal(verdict_of(scene), BINARY_STALE);
}

static void a_write_in_place_is_stale_even_with_an_old_mtime(void **state)
{
	struct scene *scene = *state;

	scene->site.modified_ns -= SECOND;
	assert_int_equal(verdict_of(scene), BINARY_STALE);
	set_mtime(scene->path, scene->site.modified_ns - SECOND);
	assert_int_equal(verdict_of(scene), BINARY_STALE);
}

static void the_samples_date_a_recording_that_was_copied(void **state)
{
	struct scene *scene = *state;
	struct clock_reading clock = sample_clock_read();

	scene->site.modified_ns += 3600 * SECOND;
	scene->site.last_sample_time = (uint64_t)(clock.now_ns - 2 * clock.error_ns - SECOND);
	assert_int_equal(verdict_of(scene), BINARY_STALE);
	scene->site.last_sample_time = (uint64_t)(clock.now_ns + 2 * clock.error_ns);
	assert_int_equal(verdict_of(scene), BINARY_VERIFIED);
}

static void a_version_held_from_before_the_recording_is_not_taken(void **state)
{
	struct scene *scene = *state;

	assert_non_null(claim_resolve(claim_in(scene->pool, scene))->binary);
	write_in_place(scene->path, scene->program.at, text_size(scene->program));
	scene->site.modified_ns += SECOND;
	set_mtime(scene->path, scene->site.modified_ns + SECOND);
	assert_int_equal(verdict_of(scene), BINARY_STALE);
}

static struct error *read_dwarf(void *binary)
{
	SCRATCH_POOL(pool, NULL);

	binary_open_elf(binary, ELF_ROLE_DEBUG, pool);
	return NULL;
}

static void a_file_too_large_to_copy_keeps_its_names_and_says_so(void **state)
{
	struct scene *scene = *state;

	budget_configure(7 * text_size(scene->program), NULL);

	struct claim *claim = claim_in(scene->pool, scene);
	const struct binding *in_use = claim_resolve(claim);
	struct binary *binary = in_use->binary;

	assert_null(binding_check(in_use));
	write_in_place(scene->path, "gone", 4);
	expect_error(binding_check(in_use), ERROR_FILE_CHANGED, scene->path);

	const struct binding *binding = claim_resolve(claim);

	assert_null(binding_check(binding));
	assert_int_equal(binding->verification, BINARY_UNVERIFIED);
	assert_non_null(strstr(binding->reason, scene->path));
	assert_ptr_equal(binding->binary, binary);
	assert_ptr_equal(claim_resolve(claim), binding);
	assert_non_null(main_of(binary));
	assert_null(guard_run(read_dwarf, binary));
}

static void a_jit_map_that_was_rewritten_after_its_process_ended_is_stale(void **state)
{
	struct scene *scene = *state;

	write_in_place(scene->path, "1000 10 f\n", 10);
	record(scene);
	scene->code.kind = CODE_JIT;
	assert_int_equal(verdict_of(scene), BINARY_VERIFIED);
	set_mtime(scene->path, scene->site.modified_ns + SECOND);
	assert_int_equal(verdict_of(scene), BINARY_UNVERIFIED);

	struct statx status;

	if (statx(AT_FDCWD, scene->path, 0, STATX_BTIME, &status) != 0 ||
	    !(status.stx_mask & STATX_BTIME))
		skip();
	scene->code.process_exited = true;
	assert_int_equal(verdict_of(scene), BINARY_STALE);
}

struct use {
	const struct scene *scene;
	struct pool *pool;
	struct claim *claim;
	bool named;
};

static struct error *use_everything(void *argument)
{
	struct use *use = argument;

	if (!use->claim)
		use->claim = claim_in(use->pool, use->scene);

	struct binary *binary = claim_resolve(use->claim)->binary;
	const struct symbol *symbol = binary ? main_of(binary) : NULL;

	if (symbol) {
		binary_bytes(binary, symbol->start, symbol->size);
		binary_object_at(binary, symbol->start);
	}
	for (enum elf_role role = 0; binary && role < ELF_ROLE_COUNT; role++)
		binary_open_elf(binary, role, use->pool);
	use->named = symbol != NULL;
	return NULL;
}

static void use_and_drop(void *scene, UNUSED size_t step)
{
	SCRATCH_POOL(pool, NULL);
	struct use use = {.scene = scene, .pool = pool};

	use_everything(&use);
	if (!use.named)
		guard_raise(error_new(ERROR_INTERNAL, "main has no name"));
}

static struct error *use_from_many_threads(void *scene)
{
	parallel_each(200, use_and_drop, scene);
	return NULL;
}

static void threads_take_and_drop_one_binary(void **state)
{
	parallel_set_threads(4);
	assert_null(guard_run(use_from_many_threads, *state));
}

static void a_failed_allocation_leaves_the_claim_usable(void **state)
{
	bool failed = true;

	for (unsigned long nth = 1; failed; nth += 1 + nth / 64) {
		SCRATCH_POOL(pool, NULL);
		struct use use = {.scene = *state, .pool = pool};

		budget_fail_at(nth, 0);
		struct error *error = guard_run(use_everything, &use);

		budget_fail_at(0, 0);
		failed = error != NULL;
		error_free(error);
		assert_null(guard_run(use_everything, &use));
		assert_true(use.named);
	}
}

static void damaged_headers_never_crash(void **state)
{
	struct scene *scene = *state;
	size_t size = text_size(scene->program), named = 0;
	uint64_t seed = 7;
	const size_t rounds = 300;

	budget_configure((size_t)1 << 30, NULL);
	for (size_t round = 0; round < rounds; round++) {
		SCRATCH_POOL(pool, scene->pool);
		uint8_t *bytes = pool_copy(pool, scene->program.at, size);
		struct use use = {.scene = scene, .pool = pool};

		/* The file's header and segments come first, and its section table last. */
		for (int i = 0; i < 24; i++) {
			size_t at = i % 8 ? size - 1 - random_below(&seed, 2600)
					  : random_below(&seed, 64 << (i / 4));

			bytes[at] = (uint8_t)(i % 3 ? random_below(&seed, 256) : 0xff);
		}
		write_in_place(scene->path, bytes, round % 10 ? size : random_below(&seed, size));
		record(scene);
		error_free(guard_run(use_everything, &use));
		named += use.named;
	}
	assert_in_range(named, 1, rounds - 1);
}

static void a_folder_that_only_begins_like_the_systems_is_the_users(UNUSED void **state)
{
	const struct stamp roots = {.owner = 0};

	assert_true(stamp_belongs_to_system(&roots, "/lib/x86_64-linux-gnu/libc.so.6"));
	assert_true(stamp_belongs_to_system(&roots, "/usr/lib64/libc.so.6"));
	assert_false(stamp_belongs_to_system(&roots, "/libpng/build/pngtest"));
	assert_false(stamp_belongs_to_system(&roots, "/usr/library/app"));
}

static struct error *read_the_program(void *argument)
{
	const struct scene *scene = argument;

	text_of_file(scene->pool, scene->path, 16);
	return NULL;
}

static void running_out_of_descriptors_does_not_read_as_an_empty_file(void **state)
{
	struct rlimit usual;

	assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max}), 0);
	struct error *error = guard_run(read_the_program, *state);

	assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
	assert_true(error && error->kind == ERROR_LIMIT);
	error_free(error);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(claims_share_a_binary_that_outlives_its_file),
		TEST(another_inode_or_generation_is_stale),
		TEST(a_write_in_place_is_stale_even_with_an_old_mtime),
		TEST(the_samples_date_a_recording_that_was_copied),
		TEST(a_version_held_from_before_the_recording_is_not_taken),
		TEST(a_file_too_large_to_copy_keeps_its_names_and_says_so),
		TEST(a_jit_map_that_was_rewritten_after_its_process_ended_is_stale),
		TEST(threads_take_and_drop_one_binary),
		TEST(a_failed_allocation_leaves_the_claim_usable),
		TEST(damaged_headers_never_crash),
		TEST(a_folder_that_only_begins_like_the_systems_is_the_users),
		TEST(running_out_of_descriptors_does_not_read_as_an_empty_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
