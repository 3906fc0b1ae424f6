/* What a query is about. proto/schema/common.json says what each part means. */
#pragma once

#include "profile/contents.h"

typedef VEC(const char *) text_vec;
typedef VEC(int32_t) number_vec;

/*
 * The bytes of a request go into keys (memo.h), so a new number or flag is never left out of one.
 * For that, padding must be a named member. A new pointer needs a line in request.c.
 */
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"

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
	NEED_LINES = 2,	      /* steps have lines, and every inlined level is among them */
	NEED_BRANCHES = 4,    /* if every run has them; else NEED_STACKS says what to do */
	NEED_NO_ODD_RUNS = 8, /* odd runs are left out even if they are a benchmark's */
};

struct query_request {
	VEC(struct side_request) sides;
	/*
	 * The name of the function that the method is about, or NULL. It is never folded into its
	 * callers, even if it is always inlined.
	 */
	const char *subject;
	text_vec dsos, symbols;
	text_vec pairs;
	const char *before, *after, *cwd;
	text_vec source_map;
	double fail_above; /* the gate's limit, as a percentage */
	unsigned needs;
	uint32_t max_stack; /* 0: no limit */
	uint32_t looks;

	/* A recording without stacks is then no error: each of its stacks is the sampled frame. */
	bool stacks_are_optional;
	/*
	 * The method warns of missing and stale sources itself, for just the files that it shows.
	 */
	bool warns_of_its_sources;
	/* The answer shows only sampled functions, and not where they are defined. */
	bool omits_places;
	bool relative, by_name, unfold_inlining, own_code, runtime_frames;
	bool per_second;
	bool has_gate;
	bool has_chosen_runs; /* repeated and odd runs have been left out already */
	/* A sample weighs what it adds to elapsed time, which is less where threads work at once.
	 */
	bool in_elapsed_time;
};

#pragma GCC diagnostic pop

struct memo_key;

/* For a related query, on the same runs. Each side's selection can be changed. */
struct query_request *query_request_copy(struct pool *pool, const struct query_request *original);
/* A copy that shares nothing with the original but its profiles. */
struct query_request *query_request_keep(struct pool *pool, const struct query_request *original);
void query_request_add_to_key(struct memo_key *key, const struct query_request *original);
