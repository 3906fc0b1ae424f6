/* The command `compare`. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/files.h"
#include "client/commands/explain/explain.h"
#include "client/compare/supervisor.h"
#include "client/compare/tree/worktree.h"
#include "client/compare/trials.h"
#include "client/render/progress.h"
#include "client/rpc/rpc.h"

#define USUAL_MOST_RUNS 20
#define LIMIT_OF_RUNS 500
/* Of each side's generated files and folders, as a request has room for 256 source mappings. */
#define MOST_GENERATED 120

static const struct option_spec options[] = {
	{"build", NULL, OPTION_TEXT, "'COMMAND'",
	 .help = "builds a revision, in a worktree of its own"},
	{"before", NULL, OPTION_TEXT, "REVISION", .help = "the old side"},
	{"after", NULL, OPTION_TEXT, "REVISION",
	 .help = "the new side, instead of the working tree as it is"},
	{"max-runs", NULL, OPTION_COUNT, "N", .help = "stop at N runs a side, instead of 20"},
	{"output", NULL, OPTION_PATH, "DIR",
	 .help = "keep the recordings here, instead of in a temporary folder"},
	{"perf", NULL, OPTION_REPEATED, "WORD",
	 .help = "one more word for 'perf record': --perf=-F499"},
	{0},
};
static const struct option_group compare_options = {"Recording", .options = options};

struct comparison {
	struct invocation *invocation;
	struct trials trials;
	const char *build;	/* NULL if two commands are compared */
	const char *commits[2]; /* the second is NULL for the working tree */
	struct worktrees worktrees;
	const char *scratch; /* holds the worktrees */
};

static const char *const source_options[] = {"before", "after"};

static const char *make_temporary_folder(const char *name)
{
	const char *base = getenv("TMPDIR");
	char *path =
		text_format("%s/%s-XXXXXX", base && *base ? path_absolute(base) : "/tmp", name);

	if (!mkdtemp(path))
		fail("cannot make the folder %s: %s; set TMPDIR to another place", path,
		     strerror(errno));
	return path;
}

/* Runs left from a longer comparison would pass for part of this one, so all become FILE.old. */
static void set_earlier_recordings_aside(const char *folder)
{
	for (unsigned run = 1; run <= LIMIT_OF_RUNS; run++)
		for (int side = 0; side < 2; side++) {
			const char *path =
				text_format("%s/%s-%u.data", folder, side ? "new" : "old", run);

			if (rename(path, text_format("%s.old", path)) != 0 && errno != ENOENT)
				fail("cannot rename %s: %s", path, strerror(errno));
		}
}

static const char *prepare_output(const char *folder)
{
	if (!folder)
		return make_temporary_folder("perfq-compare");
	struct finished made =
		process_run(COMMAND_LINE("mkdir", "-p", "--", folder), NULL, OUTPUT_DROP);

	if (made.status != 0)
		process_fail(&made, "making the folder for the recordings");
	if (access(folder, W_OK) != 0)
		fail("cannot write to %s: %s", folder, strerror(errno));
	set_earlier_recordings_aside(folder);
	return folder;
}

/* Without --build, the option means what it does in a query: a folder or a revision. */
static void name_sources(struct invocation *invocation, const char *name, const char *value)
{
	for (const struct option_spec *option = matching_options.options; option->name; option++)
		if (same_text(option->name, name))
			option->parse(invocation, option, value);
}

static void read_two_commands(struct comparison *comparison)
{
	struct invocation *invocation = comparison->invocation;

	if (invocation->operand_count != 2)
		usage_fail(invocation, "give two commands, each in quotes, or --before and --build "
				       "with one command");
	for (size_t i = 0; i < 2; i++) {
		struct contender *side = &comparison->trials.sides[i];
		const char *sources = json_text(invocation->settings, source_options[i], NULL);

		side->shown = invocation->operands[i].text;
		command_line_add(&side->command, "/bin/sh", "-c", side->shown);
		if (sources)
			name_sources(invocation, source_options[i], sources);
	}
}

static void read_two_revisions(struct comparison *comparison)
{
	struct invocation *invocation = comparison->invocation;
	struct command_line command = {0};

	if (!json_has(invocation->settings, "before") || !invocation->operand_count)
		usage_fail(invocation, "--build needs --before REVISION, and a command after --");
	comparison->worktrees = worktrees_open();
	for (size_t i = 0; i < invocation->operand_count; i++)
		command_line_add(&command, invocation->operands[i].text);
	for (size_t i = 0; i < 2; i++) {
		const char *revision = json_text(invocation->settings, source_options[i], NULL);

		comparison->trials.sides[i].command = command;
		comparison->trials.sides[i].shown = command_line_shown(command.words);
		if (!revision)
			continue;
		comparison->commits[i] = worktrees_find_commit(
			&comparison->worktrees, text_format("--%s", source_options[i]), revision);
		json_set_text(invocation->params, source_options[i], comparison->commits[i]);
	}
	json_set_text(invocation->params, "cwd", comparison->worktrees.root);
}

static bool may_be_source(const char *path)
{
	static const char *const others[] = {".d",	".lo",	   ".la",	"/Makefile",
					     "/.deps/", "/.libs/", "/.dirstamp"};

	for (size_t i = 0; i < COUNT_OF(others); i++)
		if (ends_with(path, others[i]))
			return false;
	return true;
}

static void add_mapping(cJSON *params, const char *from, const char *to)
{
	json_append(params, "source_map", cJSON_CreateString(text_format("%s=%s", from, to)));
}

/*
 * The answer should name the user's files, and not those that are about to go. But what the build
 * generated is only in the worktree.
 */
static void map_sources(const struct comparison *comparison, const char *tree, const cJSON *unbuilt)
{
	cJSON *params = comparison->invocation->params;
	const cJSON *untracked = worktrees_list_untracked(tree), *entry;
	size_t count = 0;

	add_mapping(params, tree, comparison->worktrees.root);
	cJSON_ArrayForEach (entry, untracked) {
		const char *path = text_format("%s/%s", tree, entry->string);

		if (!json_has(unbuilt, entry->string) && may_be_source(path) &&
		    !strchr(path, '=') && count++ < MOST_GENERATED)
			add_mapping(params, path, path);
	}
}

static void build_side(struct comparison *comparison, size_t i)
{
	struct contender *side = &comparison->trials.sides[i];
	const char *commit = comparison->commits[i],
		   *tree = text_format("%s/%s", comparison->scratch, side->name);
	const char *what =
		text_format("the %s side (%.12s)", side->name, commit ? commit : "working tree");

	notice("building %s", what);
	worktrees_add(&comparison->worktrees, commit, tree);
	side->folder = text_format("%s/%s", tree, comparison->worktrees.prefix);
	if (access(side->folder, X_OK) != 0)
		fail("%s has no folder %s; run this from the top of the repository", what,
		     comparison->worktrees.prefix);
	const cJSON *unbuilt = worktrees_list_untracked(tree);
	struct finished built = process_run(COMMAND_LINE("/bin/sh", "-c", comparison->build),
					    side->folder, OUTPUT_WITH_ERRORS);

	if (built.status != 0)
		process_fail(&built, text_format("the build of %s", what));
	worktrees_copy_inputs(side->command.words, side->folder);
	if (!program_find(*side->command.words, side->folder))
		fail("the build of %s made no program %s", what, *side->command.words);
	map_sources(comparison, tree, unbuilt);
}

static int compare_sides(void *context)
{
	struct comparison *comparison = context;

	for (size_t i = 0; comparison->build && i < 2; i++)
		build_side(comparison, i);
	unsigned runs = trials_run(&comparison->trials, comparison->invocation);

	notice("the recordings are %s/old-*.data and new-*.data, %u of each",
	       path_shown(comparison->trials.folder), runs);
	return explain_show(comparison->invocation);
}

static void clean_up(void *context)
{
	const struct comparison *comparison = context;

	if (comparison->build) {
		worktrees_remove_all(&comparison->worktrees);
		rmdir(comparison->scratch);
	}
	/* This fails, as it should, once there is a recording. */
	if (!json_has(comparison->invocation->settings, "output"))
		rmdir(comparison->trials.folder);
}

static int run_compare(struct invocation *invocation)
{
	const cJSON *settings = invocation->settings;
	double most = json_has(settings, "max-runs") ? json_number(settings, "max-runs")
						     : USUAL_MOST_RUNS;
	struct comparison comparison = {invocation,
					.trials.sides = {{.name = "old"}, {.name = "new"}},
					.build = json_text(settings, "build", NULL)};

	if (most < 1 || most > LIMIT_OF_RUNS)
		usage_fail(invocation, "--max-runs takes a number from 1 to %d", LIMIT_OF_RUNS);
	/* Wrong options must show now, and not after minutes of recording. */
	view_of(invocation);
	gate_check_options(invocation);
	if (comparison.build)
		read_two_revisions(&comparison);
	else
		read_two_commands(&comparison);
	comparison.trials.most_runs = (unsigned)most;
	comparison.trials.plan = perf_plan_make(json_get(settings, "perf"));
	/* Started now, the daemon is no descendant of the supervisor, and outlives a Ctrl-C. */
	rpc_call("hello", NULL);
	comparison.trials.folder = prepare_output(json_text(settings, "output", NULL));
	if (comparison.build)
		comparison.scratch = make_temporary_folder("perfq-build");
	supervise(&(struct supervised){compare_sides, clean_up, &comparison});
}

COMMAND(compare, .operands = "'OLD' 'NEW' | --before REV -- COMMAND...", .rank = 4,
	.summary = "Record two commands or revisions, and name what got slower",
	.details = "Warms up, records the sides in turn until the verdict is settled, and ends as "
		   "'perfq explain' does. With --build, each side is built and run in a temporary "
		   "worktree, and your own tree is left alone.",
	.groups = OPTION_GROUPS(&compare_options, EXPLAIN_OPTIONS, &selection_options),
	.letters = OPTION_LETTERS({'o', "output"}, {'e', "event"}), .run = run_compare);
