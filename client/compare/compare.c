/* The command `compare`. */
#include "client/base/folders.h"
#include "client/commands/explain/explain.h"
#include "client/compare/experiment/proof.h"
#include "client/compare/memory.h"
#include "client/compare/recordings_folder.h"
#include "client/compare/revisions.h"
#include "client/compare/supervisor.h"
#include "client/compare/workload/standard_input.h"
#include "client/io/files.h"
#include "client/record/environment.h"
#include "client/rpc/rpc.h"

#define USUAL_MOST_RUNS 20
#define MOST_RUNS_IF_UNDECIDED 40
#define USUAL_MOST_BUILDS 20
#define LIMIT_OF_RUNS 500
#define HIGHEST_STATUS 255

static const struct option_spec options[] = {
	{"before", NULL, OPTION_TEXT, "REVISION", .help = "the old side"},
	{"after", NULL, OPTION_TEXT, "REVISION",
	 .help = "the new side, instead of the working tree as it is"},
	{"build", NULL, OPTION_TEXT, "'COMMAND'",
	 .help = "the shell command that builds each revision, in a checkout of its own"},
	{"build-as-is", NULL, OPTION_FLAG, .help = "do not add debug information to the build"},
	{"ok-status", NULL, OPTION_INTEGERS, "N",
	 .help = "accept this exit status of the command, as well as 0"},
	{"max-runs", NULL, OPTION_COUNT, "N",
	 .help = "stop at N runs a side, instead of 20, or 40 for an undecided gate"},
	{"no-prove", NULL, OPTION_FLAG, .help = "do not test the likely causes by undoing them"},
	{"max-builds", NULL, OPTION_COUNT, "N",
	 .help = "test the causes in at most N builds, instead of 20"},
	{"output", NULL, OPTION_PATH, "DIR",
	 .help = "keep the recordings here, instead of in the store"},
	{"perf", NULL, OPTION_REPEATED, "WORD",
	 .help = "pass one argument to 'perf record': --perf=-F499"},
	{0},
};
static const struct option_group compare_options = {"Recording", .options = options};

struct comparison {
	struct invocation *invocation;
	struct trials trials;
	struct project
		project; /* has only its workspace and scratch if two commands are compared */
	const char *commits[2]; /* the second is NULL for the working tree */
	unsigned most_builds;	/* for experiments */
};

static const char *const source_options[] = {"before", "after"};

/* With two commands, the option means what it does in a query: a folder or a revision. */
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
		usage_fail(invocation,
			   "give two commands, each in quotes, or --before REVISION and "
			   "one command after --");
	for (size_t i = 0; i < 2; i++) {
		struct contender *side = &comparison->trials.sides[i];
		const char *sources = json_text(invocation->settings, source_options[i], NULL);
		struct command_line command = {0};

		side->shown = invocation->operands[i].text;
		command_line_add(&command, "/bin/sh", "-c", side->shown);
		side->launch.words = command.words;
		if (sources)
			name_sources(invocation, source_options[i], sources);
	}
}

static void read_two_revisions(struct comparison *comparison)
{
	const struct invocation *invocation = comparison->invocation;
	struct project *project = &comparison->project;
	struct command_line command = {0};

	if (!json_has(invocation->settings, "before") || !invocation->operand_count)
		usage_fail(invocation, "a comparison of revisions needs --before REVISION, and a "
				       "command after --");
	for (size_t i = 0; i < invocation->operand_count; i++)
		command_line_add(&command, invocation->operands[i].text);
	project->command = command.words;
	project->build = json_text(invocation->settings, "build", NULL);
	project->builds_as_is = json_flag(invocation->settings, "build-as-is");
	project->repository = repository_open();
	for (size_t i = 0; i < 2; i++) {
		const char *revision = json_text(invocation->settings, source_options[i], NULL);

		if (revision)
			comparison->commits[i] = repository_find_commit(
				&project->repository, text_format("--%s", source_options[i]),
				revision);
	}
}

static bool compares_revisions(const struct invocation *invocation)
{
	return json_has(invocation->settings, "build") ||
	       (json_has(invocation->settings, "before") &&
		(invocation->has_operand_mark || invocation->operand_count != 2));
}

static void prepare_commands(struct comparison *comparison)
{
	for (size_t i = 0; i < 2; i++) {
		struct contender *side = &comparison->trials.sides[i];

		side->launch.environment =
			environment_with(NULL, COMPARISON_VARIABLE, comparison->project.scratch);
		trials_warm_up(&comparison->trials, side);
	}
}

static int compare_sides(void *context)
{
	struct comparison *comparison = context;
	struct trials *trials = &comparison->trials;

	trials->workload.input = standard_input_keep(comparison->project.scratch);
	if (comparison->project.command)
		revisions_prepare(&comparison->project, comparison->commits, trials);
	else
		prepare_commands(comparison);
	unsigned runs = trials_run(trials, comparison->invocation);

	memory_record_faults(trials, comparison->invocation->params);
	notice("the recordings are %s/old-*.data and new-*.data, %u of each",
	       path_shown(trials->folder), runs);
	if (comparison->project.command && comparison->most_builds)
		proof_seek(&comparison->project, trials, comparison->invocation->params,
			   comparison->most_builds);
	return explain_show(comparison->invocation);
}

static void clean_up(void *context)
{
	const struct comparison *comparison = context;
	const struct workspace *workspace = &comparison->project.workspace;

	folder_remove(comparison->project.scratch);
	if (!json_has(comparison->invocation->settings, "output") &&
	    !recordings_folder_is_used(comparison->trials.folder))
		folder_remove(comparison->trials.folder);
	workspace_trim(workspace, workspace->room);
}

static void read_limits(struct comparison *comparison)
{
	const struct invocation *invocation = comparison->invocation;
	const cJSON *settings = invocation->settings, *status;
	double most = json_has(settings, "max-runs") ? json_number(settings, "max-runs")
						     : USUAL_MOST_RUNS;

	if (most < 1 || most > LIMIT_OF_RUNS)
		usage_fail(invocation, "--max-runs takes a number from 1 to %d", LIMIT_OF_RUNS);
	comparison->trials.rule = (struct stopping_rule){
		(unsigned)most, gate_is_asked(invocation) && !json_has(settings, "max-runs")
					? MOST_RUNS_IF_UNDECIDED
					: 0};
	comparison->most_builds = json_flag(settings, "no-prove") ? 0
				  : json_has(settings, "max-builds")
					  ? (unsigned)json_number(settings, "max-builds")
					  : USUAL_MOST_BUILDS;
	comparison->trials.workload.ok_statuses = json_get(settings, "ok-status");
	cJSON_ArrayForEach (status, comparison->trials.workload.ok_statuses)
		if (status->valuedouble < 0 || status->valuedouble > HIGHEST_STATUS)
			usage_fail(invocation, "--ok-status takes a number from 0 to %d",
				   HIGHEST_STATUS);
}

static int run_compare(struct invocation *invocation)
{
	struct comparison comparison = {invocation,
					.trials.sides = {{.name = "old"}, {.name = "new"}}};
	struct project *project = &comparison.project;
	const char *output = json_text(invocation->settings, "output", NULL);

	/* Wrong options must show now, and not after minutes of recording. */
	read_limits(&comparison);
	comparison.trials.workload.suite = suite_from_options(invocation);
	view_of(invocation);
	gate_check_options(invocation);
	if (compares_revisions(invocation))
		read_two_revisions(&comparison);
	else
		read_two_commands(&comparison);
	comparison.trials.workload.plan = perf_plan_make(json_get(invocation->settings, "perf"));
	perf_plan_add_event(&comparison.trials.workload.plan,
			    json_text(invocation->params, "event", NULL));
	/* Started now, the daemon is no descendant of the supervisor, and outlives a Ctrl-C. */
	project->workspace = workspace_of(rpc_call("store", NULL));
	if (output)
		recordings_folder_take(output);
	project->scratch = workspace_take_scratch(&project->workspace);
	comparison.trials.workload.suite.scratch = project->scratch;
	comparison.trials.folder =
		output ? output
		       : workspace_take_recordings(&project->workspace,
						   working_folder() ? path_absolute(".") : "");
	supervise(&(struct supervised){compare_sides, clean_up, &comparison});
}

COMMAND(compare, .operands = "'OLD' 'NEW' | --before REV -- COMMAND...", .rank = 4,
	.summary = "Record two commands or revisions, and name what got slower",
	.details =
		"Warms up, records the sides in turn until the verdict is settled, and ends as "
		"'perfq explain' does. Each revision is built and run in a tree of its own, which "
		"is kept for the next time, and your own tree is left alone.",
	.groups = OPTION_GROUPS(&compare_options, &suite_options, EXPLAIN_OPTIONS,
				&selection_options),
	.letters = OPTION_LETTERS({'o', "output"}, {'e', "event"}), .run = run_compare);
