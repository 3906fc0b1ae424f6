/* One run of one side's command. A run that fails is a result. */
#pragma once

#include "client/compare/tree/side_tree.h"
#include "client/compare/workload/output_print.h"
#include "client/compare/workload/suite.h"

/* What is the same for every run of a comparison. */
struct workload {
	struct perf_plan plan;
	const cJSON *ok_statuses; /* a list of those that are as good as 0, or NULL */
	const char *input;	  /* the file for standard input, or NULL */
	struct suite suite;
};

/* The old side, the new side, or a hybrid of the two. */
struct contender {
	const char *name;
	const char *shown; /* its command, for messages */
	struct launch launch;
	struct side_tree *tree; /* NULL if two commands are compared */
	const cJSON *notes;	/* for each of its recordings */
	struct output_habit *habit;
	double longest_run;    /* in seconds, with all that it takes to record */
	uint64_t fault_period; /* at which its own page faults can be sampled */
};

struct run_result {
	struct recorded recorded;
	bool is_ok; /* there was no problem, and the command's status was a good one */
	const struct output_print *print;
};

/* A contender that runs the project's command in a tree that has just been built. */
struct contender contender_in_tree(const char *name, struct side_tree *tree);
/* Records into `path`; with NULL, only warms up. */
struct run_result workload_run(struct workload *workload, const struct contender *contender,
			       const char *path);
/* The same for the old or the new side: a failure ends the program, and its output is learnt. */
struct recorded workload_run_side(struct workload *workload, struct contender *side,
				  const char *path);
