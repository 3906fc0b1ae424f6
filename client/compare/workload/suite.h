/*
 * Runs a command that may time itself: a suite of benchmarks, a program that prints its own figure,
 * or the load on a server. What it printed of its speed becomes notes of the recording.
 */
#pragma once

#include "client/cli/command.h"
#include "client/compare/workload/results.h"
#include "client/compare/workload/server.h"

/* --cost, --rate, --serve and --ready. */
extern const struct option_group suite_options;

struct suite {
	const char *pattern; /* of --cost or --rate, or NULL */
	bool is_rate;
	struct server server; /* its command is NULL without --serve */
	const char *scratch;  /* a folder that lasts as long as the comparison */

	struct results known;  /* each benchmark that some run has printed */
	struct results wanted; /* none stands for all */
	bool cannot_narrow;
};

/* Wrong options end the program. The caller sets `scratch`. */
struct suite suite_from_options(const struct invocation *invocation);
/*
 * As recording_make(); without a plan, as recording_warm_up(). The warm-ups show which harness the
 * command uses, so they come first. A benchmark or a load that reports errors is a `problem`.
 */
struct recorded suite_run(struct suite *suite, const struct perf_plan *plan,
			  const struct launch *launch, const char *path);

/*
 * Has later runs measure only this benchmark, or with NULL all. The others still run where the
 * harness cannot be told to leave them out. A name that no run has printed ends the program.
 */
void suite_want_only(struct suite *suite, const char *name);
/* Likewise for those that a result of `explain` leaves in doubt. Returns whether there are any. */
bool suite_want_unsettled(struct suite *suite, const cJSON *result);
/* A run needs as many samples as this many runs of an ordinary command, as its benchmarks share
 * them. */
double suite_parts(const struct suite *suite);
