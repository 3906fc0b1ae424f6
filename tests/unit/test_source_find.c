/* Finding a binary's sources: where they were built, in a folder, and at a git revision. */
#include "tests/unit/test_source_support.h"

#include <git2.h>
#include <md5.h>

#include "base/job.h"
#include "source/diff/line_map.h"
#include "source/git.h"
#include "source/source.h"

#define GIT(...)                                                                                \
	assert_true(RUN("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", \
			__VA_ARGS__))

enum {
	BUILT_AT = 1000000000
};

static struct binary *binary;

static void set_mtime(const char *path, time_t seconds)
{
	assert_int_equal(
		utimensat(AT_FDCWD, path, (struct timespec[]){{seconds, 0}, {seconds, 0}}, 0), 0);
}

/* Any ELF file will do: only its time and its identity matter. */
static void build(void)
{
	assert_true(RUN("cp", "/bin/sh", "app"));
	set_mtime("app", BUILT_AT);
	binary = open_binary("app");
}

static struct source_file file_at(const char *path)
{
	path = at_home(path);
	return (struct source_file){.path = path,
				    .compilation_folder = pool_strndup(
					    pool, path, (size_t)(base_name(path) - path - 1))};
}

static struct source_file with_md5(struct source_file file, const char *text)
{
	MD5_CTX context;

	MD5Init(&context);
	MD5Update(&context, (const uint8_t *)text, strlen(text));
	MD5Final(file.md5, &context);
	file.has_md5 = true;
	return file;
}

static struct source_origin *origin_at(const char *place, const char *cwd)
{
	struct source_origin *origin = NULL;

	assert_null(source_origin_create(pool, &(struct source_options){.place = place, .cwd = cwd},
					 &origin));
	return origin;
}

/* `text` is the whole file, or for a missing one a part of the reason. */
static struct source expect(struct source_origin *origin, struct source_file file,
			    enum source_state state, const char *text)
{
	struct source source;

	assert_null(source_find(pool, origin, binary, &file, &source));
	assert_int_equal(source.state, state);
	if (state == SOURCE_MISSING)
		assert_non_null(strstr(source.reason, text));
	else
		assert_string_equal(pool_strndup(pool, source.text->bytes, source.text->size),
				    text);
	return source;
}

static void the_checksum_or_else_the_time_tells_a_stale_source(UNUSED void **state)
{
	struct source_origin *origin = origin_at(NULL, NULL);

	build();
	write_file("new.c", "new");
	write_file("old.c", "old");
	set_mtime("old.c", BUILT_AT - 1);
	expect(origin, file_at("new.c"), SOURCE_STALE, "new");
	expect(origin, with_md5(file_at("new.c"), "new"), SOURCE_TRUSTED, "new");
	expect(origin, with_md5(file_at("old.c"), "other"), SOURCE_STALE, "old");
	expect(origin, file_at("old.c"), SOURCE_TRUSTED, "old");
	expect(origin, file_at("absent.c"), SOURCE_MISSING, "absent.c");
	expect(origin_at(NULL, home), (struct source_file){.path = "old.c"}, SOURCE_TRUSTED, "old");
}

static void a_kept_text_outlasts_an_edit_and_the_cache(UNUSED void **state)
{
	struct source_origin *origin = origin_at(NULL, NULL);
	struct source_file file = file_at("a.c");

	build();
	write_file("a.c", "before");
	set_mtime("a.c", BUILT_AT - 1);
	source_keep(pool, origin, binary, &file);
	write_file("a.c", "after");
	while (source_cache_reclaim())
		continue;
	expect(origin, file, SOURCE_TRUSTED, "before");
	expect(origin_at(home, NULL), file, SOURCE_TRUSTED, "after");
}

/* The binary may have kept another thread's copy, so the caller cannot rely on it. */
static void who_keeps_a_text_also_holds_it(UNUSED void **state)
{
	struct pool *holder = pool;
	struct source_file file = file_at("a.c");

	write_file("a.c", "text");
	set_mtime("a.c", BUILT_AT - 1);
	pool = pool_create(holder);
	build();

	const struct source_text *text = source_keep(holder, origin_at(NULL, NULL), binary, &file);

	pool_destroy(pool);
	pool = holder;
	while (source_cache_reclaim())
		continue;
	assert_int_not_equal(source_cache_bytes(), 0);
	assert_memory_equal(text->bytes, "text", 4);
}

static void the_longest_prefix_of_the_source_map_wins(UNUSED void **state)
{
	const char *const rules[] = {"/build/lib/=/l", "/build=/b", ".=/here", "oops"};
	struct source_options options = {.source_map = rules, .source_map_count = 3};
	struct source_origin *origin = NULL;

	assert_null(source_origin_create(pool, &options, &origin));
	assert_string_equal(source_origin_map_path(origin, "/build/lib/a.c"), "/l/a.c");
	assert_string_equal(source_origin_map_path(origin, "/build/library/a.c"), "/b/library/a.c");
	assert_string_equal(source_origin_map_path(origin, "/builder/a.c"), "/builder/a.c");
	assert_string_equal(source_origin_map_path(origin, "src/a.c"), "/here/src/a.c");
	options.source_map_count++;
	expect_error(source_origin_create(pool, &options, &origin), ERROR_INVALID_PARAMS, "oops");
	expect_error(source_origin_create(pool, &(struct source_options){.place = at_home("no")},
					  &origin),
		     ERROR_NOT_FOUND, "source folder");
}

static void write_tree(void)
{
	static const char *const paths[] = {"one/util.c",      "two/util.c", "deep/er/main.c",
					    "include/stdio.h", "src/lib.rs", "config.h"};

	for (size_t i = 0; i < COUNT_OF(paths); i++)
		write_file(pool_printf(pool, "tree/%s", paths[i]), paths[i]);
}

static void expect_suffix_search(struct source_origin *origin)
{
	struct source_file vendored = {.path = "/nowhere/vendor/main.c",
				       .compilation_folder = "/nowhere"};
	struct source_file library = {.path = "/nowhere/include/x/config.h",
				      .compilation_folder = "/build"};
	struct source found =
		expect(origin, file_at("/nowhere/two/util.c"), SOURCE_TRUSTED, "two/util.c");

	assert_string_equal(found.path, at_home("tree/two/util.c"));
	expect(origin, file_at("/nowhere/main.c"), SOURCE_TRUSTED, "deep/er/main.c");
	expect(origin, file_at("/nowhere/util.c"), SOURCE_MISSING, "could be");
	expect(origin, with_md5(file_at("/nowhere/util.c"), "one/util.c"), SOURCE_TRUSTED,
	       "one/util.c");
	expect(origin, with_md5(file_at("/nowhere/one/util.c"), "other"), SOURCE_STALE,
	       "one/util.c");
	expect(origin, file_at("/sysroot/usr/include/stdio.h"), SOURCE_MISSING, "is not in");
	expect(origin, file_at("/nowhere/.cargo/registry/x/src/lib.rs"), SOURCE_MISSING,
	       "is not in");
	expect(origin, vendored, SOURCE_MISSING, "is not in");
	expect(origin, library, SOURCE_MISSING, "is not in");
}

static void a_folder_is_searched_by_suffix(UNUSED void **state)
{
	build();
	write_tree();
	expect_suffix_search(origin_at(at_home("tree"), NULL));
	write_file("tree/one/main.c", "");
	expect(origin_at(at_home("tree"), NULL), file_at("/nowhere/main.c"), SOURCE_MISSING,
	       "could be");
}

static void commit_tree(const char *folder)
{
	if (!RUN("git", "init", "-q", folder))
		skip_for_lack_of("git");
	GIT("-C", folder, "add", "-A");
	GIT("-C", folder, "commit", "-qm", "work");
}

static void a_revision_is_searched_by_suffix(UNUSED void **state)
{
	build();
	write_tree();
	commit_tree("tree");
	write_file("tree/two/util.c", "edited");
	expect_suffix_search(origin_at("HEAD", at_home("tree/one")));
}

static void a_revision_follows_history(UNUSED void **state)
{
	struct source_origin *origin = origin_at("HEAD~1", NULL);

	build();
	write_tree();
	commit_tree("tree");
	write_file("tree/config.h", "edited");
	write_file("tree/new/main.c", "added");
	GIT("-C", "tree", "mv", "one", "first");
	commit_tree("tree");
	GIT("-C", "tree", "worktree", "add", "-q", "--detach", "../linked");
	expect(origin, file_at("tree/config.h"), SOURCE_TRUSTED, "config.h");
	expect(origin, file_at("linked/config.h"), SOURCE_TRUSTED, "config.h");
	expect(origin, file_at("tree/one/util.c"), SOURCE_TRUSTED, "one/util.c");
	expect(origin, file_at("tree/first/util.c"), SOURCE_TRUSTED, "one/util.c");
	expect(origin, file_at("tree/new/main.c"), SOURCE_STALE, "added");
	assert_string_equal(source_renamed_to(origin, at_home("tree/one/util.c")),
			    at_home("tree/first/util.c"));
	assert_null(source_renamed_to(origin, at_home("tree/config.h")));
	assert_null(source_origin_check(origin));
}

static void a_submodule_is_read_at_its_recorded_commit(UNUSED void **state)
{
	build();
	write_file("tree/sub/a.c", "first");
	commit_tree("tree/sub");
	GIT("init", "-q", "tree");
	GIT("-C", "tree", "update-index", "--add", "sub");
	commit_tree("tree");
	write_file("tree/sub/a.c", "second");
	commit_tree("tree/sub");
	expect(origin_at("HEAD", at_home("tree")), file_at("tree/sub/a.c"), SOURCE_TRUSTED,
	       "first");
	expect(origin_at("HEAD", at_home("tree/sub")), file_at("tree/sub/a.c"), SOURCE_TRUSTED,
	       "second");
}

static void a_bad_revision_is_an_error(UNUSED void **state)
{
	struct source_file file = file_at("tree/config.h");
	struct source source;

	build();
	write_tree();
	commit_tree("tree");
	expect_error(source_find(pool, origin_at("HEAD~7", NULL), binary, &file, &source),
		     ERROR_NOT_FOUND, "'HEAD~7' is neither");
	expect_error(source_origin_check(origin_at("typo", at_home("tree"))), ERROR_NOT_FOUND,
		     "'typo' is neither");
	expect_error(source_origin_check(origin_at("HEAD", NULL)), ERROR_NOT_FOUND,
		     "git repository");
}

/* A namespace is kept only in the handle, so it marks one. */
static bool opens_a_marked_handle(const char *root)
{
	SCRATCH_POOL(scratch, pool);
	git_repository *repository;

	assert_null(git_open(scratch, root, &repository));
	bool is_marked = git_repository_get_namespace(repository) != NULL;

	assert_int_equal(git_repository_set_namespace(repository, "mark"), 0);
	return is_marked;
}

static void a_libgit2_that_leaks_opens_a_repository_once(UNUSED void **state)
{
	bool leaks = LIBGIT2_VER_MAJOR == 1 && LIBGIT2_VER_MINOR < 6;

	write_tree();
	commit_tree("tree");
	assert_false(opens_a_marked_handle(at_home("tree")));
	GIT("-C", "tree", "commit", "-qm", "more", "--allow-empty");
	assert_int_equal(opens_a_marked_handle(at_home("tree")), leaks);
	GIT("-C", "tree", "config", "user.name", "another");
	assert_false(opens_a_marked_handle(at_home("tree")));
}

static void an_open_repository_is_not_shared(UNUSED void **state)
{
	git_repository *first, *second;

	write_tree();
	commit_tree("tree");
	opens_a_marked_handle(at_home("tree"));
	assert_null(git_open(pool, at_home("tree"), &first));
	assert_null(git_open(pool, at_home("tree"), &second));
	assert_ptr_not_equal(first, second);
}

static struct error *map_revision_to_folder(void *query)
{
	const char *const places[] = {"HEAD", at_home("tree")};
	struct source_file file = file_at("/nowhere/main.c");
	struct source sources[2];

	for (size_t i = 0; i < 2; i++) {
		struct source_origin *origin;

		TRY(source_origin_create(
			query, &(struct source_options){.place = places[i], .cwd = places[1]},
			&origin));
		TRY(source_find(query, origin, binary, &file, &sources[i]));
	}
	const struct line_map *map = line_map_between(query, sources[0].text, sources[1].text);

	assert_int_equal(line_map_follow(map, LINE_OLD, 1).counterpart, 2);
	return NULL;
}

static struct source_file built_file;

static struct error *find_old_text(void *query)
{
	struct source_side side = {.title = "the sources", .option = "--before"};
	struct warnings warnings = {.pool = query};
	struct source_origin *origin;
	struct source source;

	vec_push(query, &side.files, (struct binary_file){binary, &built_file});
	TRY(source_origin_create(query, &(struct source_options){0}, &origin));
	source_find_revision(origin, &side, &warnings);
	TRY(source_find(query, origin, binary, &built_file, &source));
	assert_int_equal(source.state, SOURCE_TRUSTED);
	assert_int_equal(source.text->line_count, 2);
	assert_int_equal(warnings.list.count, 1);
	return NULL;
}

static void fail_each_allocation(struct error *(*body)(void *))
{
	unsigned long nth = 0;

	for (bool failed = true; failed;) {
		struct pool *query = pool_create(NULL);

		budget_fail_at(++nth, 0);
		struct error *error = job_run(&(struct job){0}, body, query);

		budget_fail_at(0, 0);
		failed = error != NULL;
		if (failed)
			expect_error(error, ERROR_MEMORY, "budget");
		pool_destroy(query);
		while (source_cache_reclaim())
			continue;
		assert_int_equal(source_cache_bytes(), 0);
	}
	assert_true(nth > 20);
}

static void any_allocation_may_fail(UNUSED void **state)
{
	build();
	write_tree();
	commit_tree("tree");
	write_file("tree/deep/er/main.c", "\ndeep/er/main.cc");
	fail_each_allocation(map_revision_to_folder);
}

static void any_allocation_of_a_search_may_fail(UNUSED void **state)
{
	write_file("tree/a.c",
		   "struct pair { int a, b; } pair;\nint main(void) { return pair.a; }\n");
	commit_tree("tree");
	assert_true(RUN("cc", "-g", at_home("tree/a.c"), "-o", "app"));
	set_mtime("app", BUILT_AT);
	binary = open_binary("app");
	write_file("tree/a.c", "\n\nint main(void) { return 0; }\n");
	commit_tree("tree");
	functions_source_files(pool, binary, &(size_t){0});
	built_file = file_at("tree/a.c");
	fail_each_allocation(find_old_text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_AT_HOME(the_checksum_or_else_the_time_tells_a_stale_source),
		TEST_AT_HOME(a_kept_text_outlasts_an_edit_and_the_cache),
		TEST_AT_HOME(who_keeps_a_text_also_holds_it),
		TEST_AT_HOME(the_longest_prefix_of_the_source_map_wins),
		TEST_AT_HOME(a_folder_is_searched_by_suffix),
		TEST_AT_HOME(a_revision_is_searched_by_suffix),
		TEST_AT_HOME(a_revision_follows_history),
		TEST_AT_HOME(a_submodule_is_read_at_its_recorded_commit),
		TEST_AT_HOME(a_bad_revision_is_an_error),
		TEST_AT_HOME(a_libgit2_that_leaks_opens_a_repository_once),
		TEST_AT_HOME(an_open_repository_is_not_shared),
		TEST_AT_HOME(any_allocation_may_fail),
		TEST_AT_HOME(any_allocation_of_a_search_may_fail),
	};

	setenv("GIT_CONFIG_GLOBAL", "/dev/null", 1);
	unsetenv("GIT_DIR");
	unsetenv("GIT_INDEX_FILE");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
