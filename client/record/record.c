/* The command `record`. */
#include <unistd.h>

#include "client/cli/sides.h"
#include "client/io/output.h"
#include "client/record/perf_options.h"
#include "client/record/recording.h"

static const struct option_spec options[] = {
	{"output", NULL, OPTION_TEXT, "FILE", .help = "write this file, instead of " DEFAULT_FILE},
	{"runs", NULL, OPTION_COUNT, "N", .help = "record N runs, as FILE.1 to FILE.N"},
	{"raw", NULL, OPTION_FLAG,
	 .help = "keep perf's own file, which holds copies of the program's stack memory"},
	{"perf", NULL, OPTION_REPEATED, .argument = "WORD"},
	{0},
};
static const struct option_group record_options = {"Recording", .options = options};

static bool is_own_option(const char *word)
{
	static const char *const names[] = {"--output", "--runs", "--raw",
					    "--socket", "--help", "-h"};
	const char *name = text_copy(word, strcspn(word, "="));

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (same_text(name, names[i]))
			return true;
	return starts_with(word, "-o");
}

/* Turns the words that are for perf into values of --perf. As in perf, the command ends them. */
static char *const *set_perf_options_apart(char *const *words)
{
	struct command_line line = {0};

	for (; *words && **words == '-' && strcmp(*words, "--") != 0; words++) {
		const char *prefix = is_own_option(*words) ? "" : "--perf=";
		bool has_value = perf_option_takes_next(*words) || strcmp(*words, "--runs") == 0 ||
				 strcmp(*words, "--socket") == 0;

		command_line_add(&line, text_format("%s%s", prefix, *words));
		if (has_value && words[1])
			command_line_add(&line, text_format("%s%s", prefix, *++words));
		else if (has_value && !*prefix)
			return (char *const *)line.words;
	}
	command_line_add(&line, "--");
	command_line_extend(&line, (const char *const *)words + same_text(*words, "--"));
	return (char *const *)line.words;
}

/* It is empty if the options say what to record. */
static const char *const *command_of(const struct invocation *invocation)
{
	static const char *const none[] = {NULL};
	struct command_line command = {0};

	for (size_t i = 0; i < invocation->operand_count; i++)
		command_line_add(&command, invocation->operands[i].text);
	if (command.count && !program_find(*command.words, NULL))
		fail("cannot run %s: there is no such program, or it is not executable",
		     *command.words);
	return command.count ? command.words : none;
}

static struct perf_plan plan_of(struct invocation *invocation, const char *output)
{
	if (json_has(invocation->settings, "raw"))
		json_append(invocation->settings, "perf", cJSON_CreateString("--raw"));
	struct perf_plan plan = perf_plan_make(json_get(invocation->settings, "perf"));

	plan.is_unsealed |= same_text(output, "-");
	if (plan.is_unsealed && !plan.is_raw &&
	    !perf_options_have(plan.own_options.words, 'g', "call-graph"))
		notice("with these options perf writes the recording itself, so its stacks come "
		       "from frame pointers. --raw copies the stacks instead, with whatever "
		       "secrets they hold");
	return plan;
}

static int run_record(struct invocation *invocation)
{
	const cJSON *settings = invocation->settings;
	const char *output = json_text(settings, "output", DEFAULT_FILE);
	bool is_numbered = json_has(settings, "runs"), was_signalled = false;
	double runs = is_numbered ? json_number(settings, "runs") : 1;
	int status = 0;

	if (runs < 1 || (is_numbered && same_text(output, "-")))
		usage_fail(invocation, "--runs needs a number from 1, and a file to write");
	if (is_numbered && ends_with(output, "/"))
		fail("%s is a folder; name a file in it, such as %srun", output, output);
	struct launch launch = {.words = command_of(invocation)};
	struct perf_plan plan = plan_of(invocation, output);

	if (!*launch.words && !perf_plan_names_tasks(&plan))
		usage_fail(invocation, "name the command to record, after --");
	for (unsigned run = 1; run <= runs && status == 0 && !was_signalled; run++) {
		const char *path = is_numbered ? text_format("%s.%u", output, run) : output;

		if (!perf_options_have(plan.own_options.words, 'q', "quiet"))
			notice("%s",
			       command_line_shown(perf_plan_shown(&plan, path, &launch).words));
		struct recorded recorded =
			recording_make_attended(&plan, &launch, path, &was_signalled);

		if (recorded.problem)
			fail("%s", recorded.problem);
		status = recorded.status;
		if (!same_text(path, "-") && access(path, F_OK) == 0)
			recording_keep(path);
	}
	process_exit_like(status);
}

COMMAND(record, .operands = "[PERF-OPTION...] -- COMMAND...", .rank = 8,
	.summary = "Record a command with the right options for perf",
	.details = "Runs 'perf record' with whole stacks, build-ids and waiting time, and has the "
		   "daemon keep the binaries and sources. The file holds none of the program's "
		   "memory. Other options go to perf, and replace "
		   "ours of the same kind. The exit status is the command's.",
	.groups = OPTION_GROUPS(&record_options), .letters = OPTION_LETTERS({'o', "output"}),
	.run = run_record, .rewrite = set_perf_options_apart);
