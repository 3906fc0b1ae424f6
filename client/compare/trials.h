/* Records two commands in turn, until the daemon can tell which is slower. */
#pragma once

#include "client/cli/command.h"
#include "client/compare/stopping.h"
#include "client/compare/workload/run.h"

struct trials {
	struct contender sides[2];
	struct workload workload;
	const char *folder; /* for the recordings */
	struct stopping_rule rule;
	bool has_replaced[2]; /* by side: whether an odd run has been recorded again */
	const cJSON *result;  /* of `explain`, at the latest look */
};

/* Runs a side once without recording it, and fits the recording to what it saw. */
void trials_warm_up(struct trials *trials, struct contender *side);
/* Adds `sides` to the invocation's parameters. Returns the number of runs a side. */
unsigned trials_run(struct trials *trials, struct invocation *invocation);
