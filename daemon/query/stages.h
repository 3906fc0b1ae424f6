/* The stages of query_open(), in their order. */
#pragma once

#include "query/memo.h"
#include "query/query.h"

/* query.c: a query with its own copy of the request and its own warnings; and then its runs. */
struct query *query_create(struct pool *pool, const struct query_request *request);
void stage_lay_out_runs(struct query *query);
/* For a key on the pairing: which samples each run has, before any filter. */
void query_add_samples_to_key(struct memo_key *key, const struct query *query);
/* Starts the key of what depends on the steps and the weights, before stack and name filters. */
struct memo_key query_key_before_stack_filters(const struct query *query);
/* events.c: each run's event, and the query's other events. */
struct error *stage_choose_events(struct query *query);
/* select.c: each run's weights and total, by time and cpu. */
struct error *stage_select_samples(struct query *query);
/* reweigh.c: for a comparison, makes up for throttling, and applies `in_elapsed_time`. */
void stage_reweigh(struct query *query);
/* Makes a run weigh as if it had done so much work, at the same cost for a unit. */
void reweigh_to_work(struct run *run, double work);
/* work.c: what the costs of each run are divided by. */
struct error *stage_measure_work(struct query *query);
/* choose_runs.c: a comparison leaves out repeated and odd runs. */
void stage_choose_runs(struct query *query);
/* pairing.c: the pairs. If none are kept, it takes these two stages of naming.c, and the matcher.
 */
struct error *stage_pair(struct query *query);
void stage_bind(struct query *query);
void stage_name(struct query *query);
/* select.c: threads, once it is known which programs were renamed. */
void stage_filter_tasks(struct query *query);
/* steps.c: which inlined functions are entries of their own, and then each frame's steps. */
void stage_level_inlining(struct query *query);
void stage_make_steps(struct query *query);
/* runtime_frames.c: the time of an interpreter goes to the functions that it ran. */
bool query_may_hide_runtimes(const struct query *query);
void stage_hide_runtimes(struct query *query);
/* judge/lengths.c: for imported profiles of unlike length, other divisors of the costs. */
struct error *stage_even_lengths(struct query *query);
/* judge/judge.c: the noise of each later side. The speed of a run is that of all its stacks. */
void stage_fit_noise(struct query *query);
/* stack_filter.c: max_stack, focus, ignore and context. */
struct error *stage_filter_stacks(struct query *query);
/* select.c: name filters, and totals that follow the filters. */
void stage_filter_names(struct query *query);
void stage_settle_totals(struct query *query);
/* caveats.c: warnings about recordings, binaries and stacks. */
void stage_add_caveats(struct query *query);
/* own_lines.c: `own_code`. It comes last, since filters and warnings need the stacks as recorded.
 */
void stage_charge_own_code(struct query *query);
/* caveats.c: on each request's fork, since the warnings of its other queries count too. */
void stage_mark_minor_warnings(const struct query *query);
