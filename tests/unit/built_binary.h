/* Builds test programs in a temporary folder, and opens them as the daemon would. */
#pragma once

#include "tests/unit/skip.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbols/find/claim.h"

/* The state of a test. Skipping leaves by a jump, so the teardown releases it. */
struct bench {
	struct pool *pool;
	char *folder;
};

#define bench_test(test) cmocka_unit_test_setup_teardown(test, set_up_bench, tear_down_bench)

static inline int run_script(const char *script, const char *folder)
{
	const char *arguments[] = {"sh", "-ec", script, "sh", folder, NULL};
	pid_t child;
	int status = -1;

	if (posix_spawnp(&child, "sh", NULL, NULL, (char **)arguments, environ) == 0)
		waitpid(child, &status, 0);
	return status;
}

static inline int set_up_bench(void **state)
{
	struct pool *pool = pool_create(NULL);
	struct bench *bench = *state = pool_new(pool, struct bench);

	bench->pool = pool;
	bench->folder = mkdtemp(pool_strdup(pool, "/tmp/perfq-test-XXXXXX"));
	return !bench->folder;
}

static inline int tear_down_bench(void **state)
{
	struct bench *bench = *state;
	int status = run_script("rm -r \"$1\"", bench->folder);

	pool_destroy(bench->pool);
	return status;
}

static inline void need_program(const char *name)
{
	if (run_script("command -v \"$1\" >/dev/null", name) != 0)
		skip_for_lack_of(name);
}

static inline struct binary *open_binary(struct pool *pool, const char *path)
{
	const struct binding *binding = claim_resolve(
		claim_create(pool, &(struct code_description){.kind = CODE_FILE, .path = path},
			     &(struct recording_site){0}, &(struct symbol_options){0}));

	assert_non_null(binding->binary);
	return binding->binary;
}

/* Runs a script that makes `app` in a new folder. In it, $P is tests/programs. */
static inline struct binary *build_binary(struct bench *bench, const char *script)
{
	char *folder = mkdtemp(pool_printf(bench->pool, "%s/XXXXXX", bench->folder));
	const char *prologue = "P=$(cd \"${srcdir:-.}/tests/programs\" && pwd); cd \"$1\"";

	assert_int_equal(run_script(pool_printf(bench->pool, "%s; %s", prologue, script), folder),
			 0);
	return open_binary(bench->pool, pool_printf(bench->pool, "%s/app", folder));
}

static inline const struct symbol *symbol_named(struct binary *binary, const char *name)
{
	for (uint32_t i = 0; i < binary_symbol_count(binary); i++)
		if (strcmp(binary_symbol(binary, i)->linkage_name, name) == 0)
			return binary_symbol(binary, i);
	fail_msg("no symbol %s", name);
	abort();
}
