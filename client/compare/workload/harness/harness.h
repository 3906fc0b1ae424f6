/* The programs whose output perfq reads with no option. Each has one file in this folder. */
#pragma once

#include "client/compare/workload/pattern.h"
#include "client/compare/workload/results.h"
#include "client/record/environment.h"
#include "client/record/process.h"

struct harness {
	/* Adds the results that the transcript has, if any. */
	void (*read)(const struct transcript *transcript, struct results *results);
	/*
	 * Makes a run that is known to use the harness easier to read. What the run leaves in the
	 * folder `scratch` stays until the comparison ends. It can be NULL.
	 */
	void (*prepare)(struct launch *launch, const char *scratch);
	/*
	 * Tries to make a run measure only the `wanted` results. The caller checks whether it did,
	 * as the command may be a script that hides the harness. It can be NULL.
	 */
	void (*narrow)(struct launch *launch, const struct results *wanted);
	/* A command that matches this pattern is prepared from its first run on. It can be NULL. */
	const char *command_pattern;
};

extern const struct harness google_benchmark, go_testing, criterion, rust_libtest, pytest_benchmark;
/* These two generate load, and are read only under --serve. */
extern const struct harness wrk, redis_benchmark;

/* "^A$|^B$", from the names of the results. */
const char *harness_names_pattern(const struct results *wanted);
/* Adds words to a variable that holds options. */
void launch_add_options(struct launch *launch, const char *variable, const char *options);
/*
 * Where the command has an option that matches `name_pattern`, as NAME=VALUE or as NAME VALUE, this
 * replaces its value. Returns whether it had one.
 */
bool launch_replace_option(struct launch *launch, const char *name_pattern, const char *value);
