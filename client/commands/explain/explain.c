/* The command `explain`. */
#include "client/commands/explain/explain.h"

#include "client/cli/sides.h"
#include "client/commands/query.h"

/* As many as fit on a screen. */
#define READABLE_CAUSES 5

static const struct option_spec options[] = {
	{"limit", "limit", OPTION_COUNT, "N", .help = "at most N causes"},
	{"all", NULL, OPTION_FLAG, .help = "every cause, which is the default for JSON"},
	{"format", NULL, OPTION_CHOICE, "text|markdown|quickfix|json",
	 .help = "markdown suits a pull request; quickfix is 'file:line: message', for editors"},
	{"json", NULL, OPTION_FLAG, .help = "print the result as JSON"},
	{"summary", NULL, OPTION_FLAG,
	 .help = "short JSON, for programs: the verdict, and the first few causes"},
	{"full-names", NULL, OPTION_FLAG, .help = "print names and source lines in full"},
	{0},
};
const struct option_group explain_options = {"Output", .options = options};

int explain_show(struct invocation *invocation)
{
	gate_check_options(invocation);
	if (json_flag(invocation->settings, "verbose"))
		json_set(invocation->params, "trace", cJSON_CreateTrue());
	return gate_finish(invocation, query_run_once(invocation, &(struct query){"explain", NULL,
										  READABLE_CAUSES,
										  explain_print}));
}

static int run_explain(struct invocation *invocation)
{
	sides_from_operands(invocation, SIDES_COMPARED);
	return explain_show(invocation);
}

COMMAND(explain, .operands = "[OLD NEW]",
	.summary = "Say whether it is slower, and which edit did it", .rank = 5,
	.details = "The files are chosen as for diff. A cause is an edit, a changed definition, "
		   "the build, or a binary "
		   "without sources. It works best with call stacks, and with several runs a side.",
	.groups = OPTION_GROUPS(EXPLAIN_OPTIONS, QUERY_OPTIONS),
	.letters = OPTION_LETTERS(DIFF_LETTERS), .run = run_explain);
