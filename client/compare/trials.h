/* Records two commands in turn, until the daemon can tell which is slower. */
#pragma once

#include "client/cli/command.h"
#include "client/record/perf_command.h"

struct contender {
	const char *name;   /* "old" or "new" */
	const char *folder; /* where it runs; NULL for here */
	const char *shown;  /* its command, for messages */
	struct command_line command;
};

struct trials {
	struct contender sides[2];
	struct perf_plan plan;
	const char *folder; /* for the recordings */
	unsigned most_runs;
};

/* Adds `sides` and `looks` to the invocation's parameters. Returns the number of runs a side. */
unsigned trials_run(struct trials *trials, struct invocation *invocation);
