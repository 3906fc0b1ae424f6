/* A private folder for each test of sources and code, with files and programs made in it. */
#pragma once

#include "tests/unit/skip.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/budget.h"
#include "source/cache.h"
#include "symbols/find/claim.h"

static struct pool *pool;
static const char *home; /* also the current folder */

/* Whether the program could be run and succeeded. */
static inline bool run_words(const char *const *words)
{
	pid_t child;
	int status;

	return posix_spawnp(&child, words[0], NULL, NULL, (char *const *)words, environ) == 0 &&
	       waitpid(child, &status, 0) == child && status == 0;
}

#define RUN(...) run_words((const char *[]){__VA_ARGS__, NULL})

static inline const char *at_home(const char *path)
{
	return *path == '/' ? path : pool_printf(pool, "%s/%s", home, path);
}

static inline void write_file(const char *path, const char *text)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
		mkdir(pool_strndup(pool, path, (size_t)(slash - path)), 0700);

	FILE *stream = fopen(path, "we");

	assert_non_null(stream);
	fputs(text, stream);
	assert_int_equal(fclose(stream), 0);
}

static inline struct binary *open_binary(const char *path)
{
	struct code_description code = {.kind = CODE_FILE, .path = at_home(path)};
	struct claim *claim =
		claim_create(pool, &code, &(struct recording_site){0}, &(struct symbol_options){0});
	struct binary *binary = claim_resolve(claim)->binary;

	assert_non_null(binary);
	return binary;
}

static inline int enter_home(UNUSED void **state)
{
	pool = pool_create(NULL);

	char *made = mkdtemp(pool_printf(pool, "%s/perfq-test-XXXXXX", getenv("TMPDIR") ?: "/tmp"));
	char *real = made ? realpath(made, NULL) : NULL;

	home = pool_strdup(pool, real);
	free(real);
	return home ? chdir(home) : -1;
}

static inline int leave_home(UNUSED void **state)
{
	bool removed = chdir("/") == 0 && RUN("rm", "-rf", home);

	pool_destroy(pool);
	while (source_cache_reclaim())
		continue;
	assert_int_equal(source_cache_bytes(), 0);
	return removed ? 0 : -1;
}

#define TEST_AT_HOME(test) cmocka_unit_test_setup_teardown(test, enter_home, leave_home)
