/* Chooses the options of `perf record` that this machine and a program need. */
#pragma once

#include "client/base/json.h"
#include "client/record/process.h"

struct perf_plan {
	struct command_line own_options; /* the user's, which replace ours of the same kind */
	unsigned frequency;
	size_t buffer; /* in bytes, for each CPU */
	size_t switch_stack_copy;
	bool sees_kernel; /* without that, waits have no stacks */
	bool is_recent;	  /* perf can compress, and the kernel puts build-ids in its records */
};

/*
 * Tries perf out. If it is missing or may not record, this program ends, and says how to mend that.
 * `own_options` is a list of texts, or NULL.
 */
struct perf_plan perf_plan_make(const cJSON *own_options);
/* Records less of a program that is known to run for so long, and to block so many times. */
void perf_plan_fit(struct perf_plan *plan, double seconds, double switches);
/* `program` is the file that `command` runs, or NULL. `command` is empty with -a or -p. */
struct command_line perf_plan_command(const struct perf_plan *plan, const char *output,
				      const char *program, const char *const *command);
