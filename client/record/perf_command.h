/* Chooses the options of `perf record` that this machine and a program need. */
#pragma once

#include "client/base/json.h"
#include "client/record/process.h"

/* What this perf, this kernel and this user's rights may allow. Each is tried on its own. */
enum perf_ability {
	/* Recent kernels refuse a user's recording that so much as asks for kernel frames. */
	PERF_USER_CALLCHAINS = 1 << 0,
	PERF_KERNEL = 1 << 1,
	PERF_STACKS = 1 << 2,
	PERF_STACK_COPIES = 1 << 3,
	PERF_SWITCHES = 1 << 4,
	PERF_SWITCH_STACKS = 1 << 5,
	PERF_MONOTONIC_CLOCK = 1 << 6,
	PERF_BUILD_IDS_IN_MAPS = 1 << 7,
	/* The thread that follows BPF programs delays perf's exit by up to a second. */
	PERF_NO_BPF_THREAD = 1 << 8,
	PERF_ALL_ABILITIES = (1 << 9) - 1,
};

struct perf_plan {
	struct command_line own_options; /* the user's, which replace ours of the same kind */
	const char *event; /* to sample, besides those of `own_options`; NULL for the usual one */
	uint64_t fault_period; /* if page faults are sampled: every so many, or 0 for `frequency` */
	unsigned abilities;
	unsigned frequency;
	size_t buffer; /* in bytes, for each CPU */
	size_t switch_stack_copy;
	bool is_fitted;	  /* perf_plan_fit() has been called */
	bool is_unsealed; /* perf writes the file itself */
	bool is_raw;	  /* that file may hold copies of stacks */
};

/*
 * Tries perf out. If it is missing or may not record, this program ends, and says how to mend that.
 * `own_options` is a list of texts, or NULL. They are those of `perf record`, and --raw.
 */
struct perf_plan perf_plan_make(const cJSON *own_options);
/* Records less of a program that is known to run for so long, and to block so many times. */
void perf_plan_fit(struct perf_plan *plan, double seconds, double switches);
/*
 * Returns a fixed period for sampling page faults, which suits a program that has so many in so
 * long. The plan keeps the longest that it has been fitted to.
 */
uint64_t perf_plan_fit_faults(struct perf_plan *plan, double seconds, double page_faults);
/*
 * Makes sure that the recordings have an event that a query will name, such as `page-faults`. NULL
 * asks for none. If perf cannot record it, this program ends.
 */
void perf_plan_add_event(struct perf_plan *plan, const char *name);

static inline bool perf_plan_sees_kernel(const struct perf_plan *plan)
{
	return plan->abilities & PERF_KERNEL;
}

/* Whether the user's options say what to record, as -a and -p do. */
bool perf_plan_names_tasks(const struct perf_plan *plan);
/* perf's name and options. `program` is the file that will be recorded, or NULL. */
struct command_line perf_plan_command(const struct perf_plan *plan, const char *output,
				      const char *program);
/* The command with which a user could make the same recording, unsealed. */
struct command_line perf_plan_shown(const struct perf_plan *plan, const char *output,
				    const struct launch *launch);
