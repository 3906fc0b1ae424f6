#include "client/cli/command.h"

#include <stdlib.h>

#include "client/base/memory.h"
#include "client/cli/help.h"
#include "client/cli/options.h"
#include "client/io/output.h"
#include "client/rpc/rpc.h"
#include "client/rpc/warnings.h"

/* The linker marks the ends of the section that COMMAND fills. */
extern const struct command *const first_command[] __asm__("__start_perfq_commands");
extern const struct command *const end_of_commands[] __asm__("__stop_perfq_commands");

const struct command *command_find(const char *name)
{
	for (const struct command *const *at = first_command; at < end_of_commands; at++)
		if (same_text((*at)->name, name))
			return *at;
	return NULL;
}

static int compare_ranks(const void *first, const void *second)
{
	const struct command *const *a = first, *const *b = second;

	return (*a)->rank != (*b)->rank ? COMPARE((*a)->rank, (*b)->rank)
					: strcmp((*a)->name, (*b)->name);
}

const struct command **command_list(void)
{
	const struct command **list = NULL;
	size_t count = 0;

	for (const struct command *const *at = first_command; at < end_of_commands; at++)
		*APPEND(list, count) = *at;
	*APPEND(list, count) = NULL;
	qsort(list, count - 1, sizeof(*list), compare_ranks);
	return list;
}

static const struct command *final_command(const struct command *command, char *const *arguments)
{
	if (!command->hand_over)
		return command;
	const char *name = command->hand_over(options_skim(command, arguments));
	const struct command *other = name ? command_find(name) : command;

	if (!other)
		fail("this needs the command '%s', which this build lacks", name);
	return other;
}

int command_run(const struct command *command, char *const *arguments)
{
	const struct command *final = final_command(command, arguments);
	struct invocation *invocation =
		options_parse(final, final == command ? NULL : command, arguments);

	fail_as_json(json_flag(invocation->settings, "json") ||
		     json_flag(invocation->settings, "summary") ||
		     same_text(json_text(invocation->settings, "format", NULL), "json"));
	if (json_flag(invocation->settings, "help")) {
		help_command(final);
		return 0;
	}
	if (json_flag(invocation->settings, "quiet"))
		notice_silence();
	if (json_flag(invocation->settings, "verbose"))
		warnings_show_all();
	rpc_use_socket(json_text(invocation->settings, "socket", NULL));
	return final->run(invocation);
}

bool handed_over_by(const struct invocation *invocation, const char *command_name)
{
	return invocation->origin && same_text(invocation->origin->name, command_name);
}

void usage_fail(const struct invocation *invocation, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const char *message = text_vformat(format, arguments);

	va_end(arguments);
	fail_with((struct failure){"usage",
				   .message = text_format("%s; see 'perfq %s --help'", message,
							  invocation->command->name)});
}

void operands_at_most(const struct invocation *invocation, size_t most)
{
	if (invocation->operand_count > most)
		usage_fail(invocation, "unexpected argument '%s'", invocation->operands[most].text);
}
