#include "client/cli/help.h"

#include "client/base/text.h"
#include "client/cli/option_groups.h"
#include "client/io/output.h"

#define HELP_COLUMN 28

static size_t help_width(void)
{
	return output_is_terminal() ? LESSER(output_width(), 100) : 80;
}

static void print_entry(const char *term, const char *meaning, size_t column)
{
	size_t used = 2 + strlen(term);

	output_spaces(2);
	output_raw(term);
	if (used + 2 > column) {
		output_raw("\n");
		used = 0;
	}
	output_spaces(column - used);
	output_paragraph(STYLE_PLAIN, meaning, column, help_width());
}

void help_overview(void)
{
	output_raw("Usage: perfq COMMAND [OPTION...] [FILE...]\n\n"
		   "Says what got slower between perf recordings, and where in the source.\n\n");
	output_line(STYLE_BOLD, "Commands:");
	for (const struct command **command = command_list(); *command; command++)
		print_entry((*command)->name, (*command)->summary, 14);
	output_raw("\nTo begin: perfq compare --before HEAD --build make -- ./app\n"
		   "Or run 'perfq record ./app' before and after a change, then 'perfq explain'.\n"
		   "The daemon, perfqd, starts by itself. 'perfq COMMAND --help' lists options.\n"
		   "Exit status: 0; 1 when --fail-above trips; 2 for an error; 3 when "
		   "--fail-above is undecided.\n");
}

static void print_option(const struct command *command, const struct option_spec *option)
{
	const char *letter = same_text(option->name, "help") ? "-h," : "   ";
	const char *argument = "";

	for (size_t i = 0; command->letters && command->letters[i].letter; i++)
		if (same_text(command->letters[i].name, option->name))
			letter = text_format("-%c,", command->letters[i].letter);
	if (option->argument && option->argument[0] == '[')
		argument = text_format("[=%s", option->argument + 1);
	else if (option->argument)
		argument = text_format(" %s", option->argument);
	print_entry(text_format("%s --%s%s", letter, option->name, argument), option->help,
		    HELP_COLUMN);
}

static bool compares_sides(const struct command *command)
{
	return command->operands && strstr(command->operands, "NEW");
}

/* Whether an earlier group has an option of this name. */
static bool is_shadowed(const struct command *command, const struct option_spec *option)
{
	for (size_t i = 0; command->groups && command->groups[i]; i++)
		for (const struct option_spec *at = command->groups[i]->options; at->name; at++)
			if (same_text(at->name, option->name))
				return at != option;
	return false;
}

static void print_group(const struct command *command, const struct option_group *group,
			const struct option_group *previous)
{
	bool per_side = group->per_side && compares_sides(command);

	if (!previous || !same_text(previous->title, group->title)) {
		output_raw("\n");
		output_line(STYLE_BOLD, "%s%s:", group->title,
			    per_side ? " (--old-NAME and --new-NAME set one side)" : "");
	}
	for (const struct option_spec *option = group->options; option->name; option++)
		if (option->help && !is_shadowed(command, option) &&
		    (compares_sides(command) || !same_text(option->name, "vs")))
			print_option(command, option);
}

void help_command(const struct command *command)
{
	const struct option_group *previous = NULL;

	output_line(STYLE_PLAIN, "Usage: perfq %s [OPTION...]%s%s", command->name,
		    command->operands ? " " : "", command->operands ? command->operands : "");
	output_raw("\n");
	output_paragraph(STYLE_PLAIN,
			 text_format("%s.%s%s", command->summary, command->details ? " " : "",
				     command->details ? command->details : ""),
			 0, help_width());
	for (size_t i = 0; command->groups && command->groups[i]; i++) {
		print_group(command, command->groups[i], previous);
		previous = command->groups[i];
	}
	print_group(command, &general_options, previous);
}

static int run_help(struct invocation *invocation)
{
	operands_at_most(invocation, 1);
	if (!invocation->operand_count) {
		help_overview();
		return 0;
	}
	const struct command *command = command_find(invocation->operands[0].text);

	if (!command)
		fail("unknown command '%s'; see 'perfq help'", invocation->operands[0].text);
	help_command(command);
	return 0;
}

COMMAND(help, .operands = "[COMMAND]", .summary = "Explain a command", .rank = 200,
	.run = run_help);
