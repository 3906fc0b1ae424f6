#include "config.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "client/cli/help.h"
#include "client/cli/hints.h"
#include "client/compare/tree/tool_wrapper.h"
#include "client/io/output.h"
#include "client/record/keeper.h"

/* Were a standard descriptor closed, the socket would take its number, and our output with it. */
static void occupy_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
			_exit(EXIT_ERROR);
}

/* Options that say where things are may come before the command, as in perf. */
static char **find_command_name(char **arguments)
{
	while (*arguments && starts_with(*arguments, "--")) {
		bool takes_next =
			same_text(*arguments, "--socket") || same_text(*arguments, "--buildid-dir");

		arguments += takes_next && arguments[1] ? 2 : 1;
	}
	return arguments;
}

/* For the failures that come before the options are understood. */
static bool asks_for_json(char *const *arguments)
{
	for (; *arguments && !same_text(*arguments, "--"); arguments++)
		if (same_text(*arguments, "--json") || same_text(*arguments, "--summary") ||
		    same_text(*arguments, "--format=json") ||
		    (same_text(*arguments, "--format") && same_text(arguments[1], "json")))
			return true;
	return false;
}

static _Noreturn void refuse(const char *message)
{
	fail_with((struct failure){"usage", .message = message});
}

static int dispatch(char **arguments)
{
	if (same_text(*arguments, "--version") || same_text(*arguments, "-V") ||
	    same_text(*arguments, "version")) {
		output_raw("perfq " PACKAGE_VERSION "\n");
		return 0;
	}
	char **name = find_command_name(arguments);

	fail_as_json(asks_for_json(arguments));
	if (!*name && *arguments && !same_text(name[-1], "--help"))
		refuse(text_format("no command follows '%s'; see 'perfq help'", name[-1]));
	if (!*name || same_text(*name, "-h")) {
		help_overview();
		return *arguments ? 0 : EXIT_ERROR;
	}
	const struct command *command = command_find(*name);

	if (!command && hint_for(*name))
		refuse(text_format("unknown command '%s': %s", *name, hint_for(*name)));
	if (!command)
		refuse(text_format("unknown command '%s'; see 'perfq help'", *name));
	memmove(arguments + 1, arguments, (size_t)(name - arguments) * sizeof(*arguments));
	return command_run(command, arguments + 1);
}

int main(int count, char **arguments)
{
	/* A build's tool must get the signals and descriptors that the build gave it. */
	if (count > 1 && same_text(arguments[1], TOOL_WRAPPER_OPTION))
		tool_wrapper_run((const char *const *)arguments + 2);
	if (count > 1 && same_text(arguments[1], KEEPER_ARGUMENT))
		keeper_main(arguments + 2);
	occupy_standard_descriptors();
	/* Write errors are handled where they happen. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	json_init();
	int status = dispatch(arguments + (count > 0));

	output_flush();
	return status;
}
