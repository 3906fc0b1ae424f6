/* What a query is about. proto/schema/common.json says what each part means. */
#pragma once

#include "profile/contents.h"

typedef VEC(const char *) text_vec;
typedef VEC(int32_t) number_vec;

/* NULL and empty mean no filter. */
struct selection {
	const char *event;
	text_vec comms, labels;
	number_vec pids, tids;
	const char *cpu, *time, *benchmark;
	const char *focus, *ignore, *context;
	struct symbol_options symbols;
	double work; /* that a run did; 0 if it is not known */
};

static inline bool selection_filters_stacks(const struct selection *selection)
{
	return selection->focus || selection->ignore || selection->context;
}

static inline bool selection_filters_times(const struct selection *selection)
{
	return selection->time || selection->benchmark;
}

struct side_request {
	text_vec paths;
	struct profile **profiles; /* one for each path */
	struct selection selection;
};

/* What a method needs of its query. Each costs time on first use. */
enum query_need {
	NEED_STACKS = 1,
	NEED_LINES = 2,	   /* steps have lines, and every inlined level is among them */
	NEED_BRANCHES = 4, /* if every run has them; else NEED_STACKS says what to do */
};

struct query_request {
	VEC(struct side_request) sides;
	unsigned needs;
	/* A recording without stacks is then no error: each of its stacks is the sampled frame. */
	bool stacks_are_optional;
	/*
	 * The method warns of missing and stale sources itself, for just the files that it shows.
	 */
	bool warns_of_its_sources;
	/*
	 * The name of the function that the method is about, or NULL. It is never folded into its
	 * callers, even if it is always inlined.
	 */
	const char *subject;
	/* The answer shows only sampled functions, and not where they are defined. */
	bool omits_places;

	text_vec dsos, symbols;
	bool relative, by_name, unfold_inlining, own_code, runtime_frames;
	text_vec pairs;
	uint32_t max_stack; /* 0: no limit */
	const char *before, *after, *cwd;
	text_vec source_map;
	bool per_second;
	uint32_t looks;
	bool has_gate;
	double fail_above;    /* its limit, as a percentage */
	bool has_chosen_runs; /* repeated and odd runs have been left out already */
	/* A sample weighs what it adds to elapsed time, which is less where threads work at once.
	 */
	bool in_elapsed_time;
};
