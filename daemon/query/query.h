/*
 * An open query: its sides selected, and their binaries, functions and lines paired. From here on,
 * a method works with "pair ids", which mean the same on every side, and does arithmetic.
 *
 * It belongs to one request and one thread, and goes with the pool that it was opened in. Most of
 * what it points to is shared with other requests, and must not be changed: see frozen.h.
 */
#pragma once

#include "profile/claims.h"
#include "profile/names.h"
#include "query/match/pairs.h"
#include "query/request.h"
#include "query/suite/figures.h"
#include "query/time_filter.h"
#include "query/weight.h"

/* One level of a frame's inline chain. */
struct step {
	uint32_t function; /* pair id of the function that gets the credit */
	uint32_t line;	   /* pair id; NO_ID if unknown, or without NEED_LINES */
	/* False for an inlined function that stays folded: `function` is then as in the step
	 * before. */
	bool enters;
};

/* Outermost first; at least one, and the first enters. The last has the innermost line. */
struct steps {
	const struct step *first, *last;
};

struct run_dso {
	const struct binding *binding; /* NULL if the query has no use for it */
	const struct names *names;
	uint32_t binary;     /* pair id */
	uint32_t *functions; /* pair ids, by entry of `names` */
	uint32_t *lines;     /* pair ids, by position of `names`; with NEED_LINES */
};

/* One file of a side. */
struct run {
	uint32_t side;
	const char *path;
	struct profile *profile;
	struct claims *claims;
	const struct index *index;
	const struct event *event;
	id_vec twins; /* the events that `event` joins, if it is none of the recording's own */
	const struct event_samples *samples; /* the flat ones, if the query needs no more */
	const struct event_samples *flat_samples;
	const struct event_samples *recorded_samples; /* `samples`, with the stacks of the index */
	struct run_dso *dsos;
	double work; /* what its costs are divided by: 1, its units of work, or its seconds */
	figure_vec figures; /* what it printed of the selected benchmark */
	/* Its output does not say when that benchmark ran, so it has other samples too. */
	bool has_foreign_samples;

	/* By group, after every filter but `dsos` and `symbols`. */
	struct weight *weights;
	struct time_filter time;
	const bool *dropped; /* by sample, where a filter looked at branches; else NULL */
	struct weight total; /* what shares are of */

	/*
	 * The run's stacks, labelled with frames. They are the index's own, unless the query
	 * hides runtimes, or `max_stack` has cut them; `cut_stacks` then has each group's new node.
	 * See run_stack().
	 */
	const struct trie *stacks;
	uint32_t *cut_stacks;
	uint32_t *context_states; /* by node: see context.h. NULL without a context. */

	const uint32_t *first_step; /* by frame: see run_steps() */
	const struct step *steps;
};

struct context;
struct memo;
struct noise;
struct suite;

/* A run that a comparison left out. */
struct odd_run {
	const char *path;
	double ratio; /* of its cost or its elapsed time to the median of its side */
};

struct side {
	const struct selection *selection;
	struct run *runs;
	uint32_t run_count;
	const struct context *context; /* NULL if it has none */
	double work;		       /* of all its runs */
	const struct noise *noise;     /* against the first side, which has none */
	VEC(struct odd_run) odd_runs;
};

struct query {
	struct pool *pool;
	struct warnings *warnings;
	const struct query_request *request;
	const struct query_request *asked; /* the request before any stage adjusted it */
	struct side *sides;
	struct run *runs; /* of all sides, in order */
	uint32_t side_count, run_count;
	text_vec other_events;
	/* Whether callers and branch ends have steps, and not only the sampled frames. */
	bool names_all_frames;
	/*
	 * The request selects functions by name. Such a function may exist only as inlined copies,
	 * so inline chains must be read.
	 */
	bool seeks_inlined_functions;
	bool uses_branches;  /* with NEED_BRANCHES: every run has branch history */
	bool hides_runtimes; /* the stacks of scripts lack the frames of their interpreter */
	/* Nearly all functions differed by one factor, which was taken for unlike lengths. */
	bool evened_by_guess;
	bool is_by_share; /* the `work` of each later side is that factor */
	struct pairs pairs;
	const struct suite *suite; /* see suite_open_query(); otherwise NULL */
	/* These hold its pairs; its steps; and the frozen query that it is a fork of. */
	const struct memo *pairing, *stepping, *memo;
};

/*
 * With a context, a method that needs no stacks gets the samples whose own function is in it. One
 * that does gets the samples with any step in it, and can ask context.h which steps those are.
 */
struct error *query_open(struct pool *pool, const struct query_request *request,
			 struct warnings *warnings, struct query **out);

/* How often functions were paired since the start, which is less often than queries were opened. */
uint64_t query_pairing_count(void);

/* Fails if a binary was overwritten while the query read it. Call it when the answer is made. */
struct error *query_check_binaries(const struct query *query);

/* Whether every run says how many samples are behind its costs, as some imported ones do not. */
bool query_counts_samples(const struct query *query);
/* Whether every run was recorded with call stacks. */
bool query_has_stacks(const struct query *query);

/* The period of an average run of the side, from the sum over its runs. */
double query_mean_period(const struct query *query, uint32_t side, struct weight sum);
/* A side's sum, from one weight for each run of the query. */
struct weight query_sum(const struct query *query, uint32_t side, const struct weight *by_run);
/* Summed over the side's runs. */
struct weight query_total(const struct query *query, uint32_t side);
/* Each run's total, as query_sum() takes it. */
const struct weight *query_totals(const struct query *query);
/* A percentage of the side's total. */
double query_share(const struct query *query, uint32_t side, struct weight sum);

/*
 * For formats of whole numbers, in which the cost of one unit of work could round to nothing: a
 * side's period for as much work as the first side's mean run did.
 */
uint64_t query_whole_period(const struct query *query, uint32_t side, uint64_t sum);
/* The mean of run_elapsed() over a side's runs. */
double query_elapsed(const struct query *query, uint32_t side);
/* For each function, its own weight in each run. */
const struct weight *query_function_weights(struct pool *pool, const struct query *query);

/* By what factor the side's mean run would be slower, had its slow odd runs been counted. */
double side_factor_of_odd_runs(const struct side *side);
/* What a comparison multiplies the run's costs by, for the time in which sampling was stopped. */
double run_throttling_factor(const struct run *run);

/* From a recording's first sign of life to its last. */
struct time_range run_span(const struct run *run);
/* The nanoseconds of that span which pass the time filter. */
double run_elapsed(const struct run *run);

/* The weight of the samples whose stack ends at each node of run->stacks. */
struct weight *run_stack_weights(struct pool *pool, const struct run *run);

static inline uint32_t run_stack(const struct run *run, size_t group)
{
	return run->cut_stacks ? run->cut_stacks[group] : run->samples->groups.items[group].stack;
}

static inline struct steps run_steps(const struct run *run, uint32_t frame)
{
	return (struct steps){&run->steps[run->first_step[frame]],
			      &run->steps[run->first_step[frame + 1] - 1]};
}

/* Whether a group has samples after all filters. `dsos` and `symbols` look at the sampled frame. */
static inline bool run_shows_group(const struct query *query, const struct run *run, size_t group)
{
	return run->weights[group].samples &&
	       !query->pairs.functions
			.items[run_steps(run, run->samples->groups.items[group].leaf)
				       .last->function]
			.hidden;
}

/* Whether a sample, by its number in the event's columns, passes the filters of `weights`. */
static inline bool run_selects(const struct run *run, size_t sample)
{
	if (run->dropped)
		return !run->dropped[sample];
	return run->weights[run->samples->group_ids[sample]].samples &&
	       time_filter_passes(&run->time, run->samples->times[sample]);
}

/* Where a frame is in its binary. */
struct code_point {
	struct binary *binary; /* NULL if it is not at hand; `address` is then the frame's offset */
	uint64_t address;
	uint32_t symbol; /* NO_ID if none */
};

static inline struct code_point run_code_point(const struct run *run, uint32_t frame_id)
{
	const struct frame *frame = &run->index->frames.items[frame_id];
	const struct run_dso *dso = &run->dsos[frame->dso];

	return (struct code_point){dso->binding->binary, dso->names->addresses[frame->rank],
				   dso->names->symbols[frame->rank]};
}
