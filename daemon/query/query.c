#include "query/query.h"

#include "base/job.h"
#include "base/parallel.h"
#include "profile/chain.h"
#include "profile/deep.h"
#include "query/frozen.h"
#include "query/stages.h"
#include "query/suite/choice.h"
#include "query/twin_events.h"

struct query *query_create(struct pool *pool, const struct query_request *request)
{
	struct query query = {pool, pool_new(pool, struct warnings),
			      .request = query_request_keep(pool, request)};

	query.warnings->pool = pool;
	query.asked = query.request;
	return pool_copy(pool, &query, sizeof(query));
}

void stage_lay_out_runs(struct query *query)
{
	const struct query_request *request = query->request;

	query->side_count = (uint32_t)request->sides.count;
	vec_each (side, &request->sides)
		query->run_count += (uint32_t)side->paths.count;
	query->sides = pool_new_array(query->pool, struct side, query->side_count);
	query->runs = pool_new_array(query->pool, struct run, query->run_count);

	struct run *run = query->runs;

	for (uint32_t side = 0; side < query->side_count; side++) {
		const struct side_request *wanted = &request->sides.items[side];

		query->sides[side] = (struct side){&wanted->selection, run,
						   .run_count = (uint32_t)wanted->paths.count};
		for (size_t i = 0; i < wanted->paths.count; i++)
			*run++ = (struct run){.side = side,
					      .path = wanted->paths.items[i],
					      .profile = wanted->profiles[i],
					      .claims = claims_for(wanted->profiles[i],
								   &wanted->selection.symbols),
					      .index = wanted->profiles[i]->index};
	}
}

static bool needs_stacks(const struct query *query, const struct run *run)
{
	const struct selection *selection = query->sides[run->side].selection;

	/* Branch history says where the code ran, which is enough for focus and ignore. */
	if (query->uses_branches)
		return selection->context != NULL;
	return query->request->needs & NEED_STACKS || query->request->own_code ||
	       query->hides_runtimes || selection_filters_stacks(selection);
}

static struct error *check_stacks(struct query *query)
{
	query->uses_branches = query->request->needs & NEED_BRANCHES;
	for (uint32_t i = 0; i < query->run_count; i++)
		query->uses_branches &= event_has_branch_history(query->runs[i].event);
	query->hides_runtimes = query_may_hide_runtimes(query);
	query->names_all_frames = query->request->needs & NEED_BRANCHES;
	for (uint32_t i = 0; i < query->run_count; i++) {
		const struct run *run = &query->runs[i];

		if (!needs_stacks(query, run))
			continue;
		query->names_all_frames = true;
		if (event_stack_method(run->event) == STACKS_NONE &&
		    (!query->request->stacks_are_optional || query->request->own_code ||
		     selection_filters_stacks(query->sides[run->side].selection)))
			return error_new(ERROR_NO_STACKS,
					 "%s has no call stacks for %s; record it with `perf "
					 "record -g`, or `--call-graph dwarf`",
					 run->path, run->event->name);
	}
	return NULL;
}

static bool needs_second_pass(const struct query *query, const struct run *run)
{
	enum stack_method method = event_stack_method(run->event);
	/* A wait is charged to its innermost user frame, which only a whole stack has. */
	bool needs_callers = query->names_all_frames || event_is_derived(run->event);

	return query->uses_branches ||
	       (needs_callers && (chain_needs_unwinding(&run->profile->header, run->event) ||
				  (method != STACKS_NONE && run->profile->left_out_stacks)));
}

static struct error *choose_index(void *context, size_t i)
{
	const struct query *query = context;
	struct run *run = &query->runs[i];
	struct index *index = run->profile->index;

	if (needs_second_pass(query, run))
		TRY(deep_index_get(query->pool, run->profile, run->claims, &index));
	run->index = index;
	run->stacks = &index->stacks;
	return NULL;
}

static bool selects_samples(const struct query *query, const struct run *run)
{
	return selection_filters_times(query->sides[run->side].selection) ||
	       query->request->in_elapsed_time || query->request->needs & NEED_BRANCHES;
}

static void choose_samples(const struct query *query, struct run *run)
{
	const struct index *index = run->index;
	bool is_flat = !query->names_all_frames &&
		       !selection_filters_times(query->sides[run->side].selection);

	if (run->twins.count) {
		run->flat_samples =
			twins_joined_samples(query->pool, &run->twins, index->flat_events, false);
		run->samples =
			is_flat ? run->flat_samples
				: twins_joined_samples(query->pool, &run->twins, index->events,
						       selects_samples(query, run));
		return;
	}
	size_t event = (size_t)(run->event - run->profile->events.items);

	run->flat_samples = &index->flat_events[event];
	run->samples = is_flat ? run->flat_samples : &index->events[event];
}

static struct error *choose_indexes(struct query *query)
{
	/* Threads are worth starting only for a pass that has not been made yet. */
	for (uint32_t i = 0; i < query->run_count; i++)
		if (needs_second_pass(query, &query->runs[i]) && !query->runs[i].profile->deep)
			return parallel_for(query->run_count, choose_index, query);
	for (uint32_t i = 0; i < query->run_count; i++)
		TRY(choose_index(query, i));
	return NULL;
}

static bool selects_by_name(const struct query_request *request)
{
	vec_each (side, &request->sides)
		if (selection_filters_stacks(&side->selection))
			return true;
	return request->subject != NULL;
}

static struct error *make_query(struct pool *pool, void *context, const void **out)
{
	const struct query_request *request = context;
	struct query *query = query_create(pool, request);

	query->seeks_inlined_functions = selects_by_name(request);
	TRY(benchmark_choose_runs(query));
	stage_lay_out_runs(query);
	TRY(stage_choose_events(query));
	TRY(check_stacks(query));
	TRY(choose_indexes(query));
	for (struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		choose_samples(query, run);
		run->recorded_samples = run->samples;
	}
	TRY(stage_select_samples(query));
	stage_reweigh(query);
	TRY(stage_measure_work(query));
	stage_choose_runs(query);
	TRY(stage_pair(query));
	stage_filter_tasks(query);
	stage_level_inlining(query);
	stage_make_steps(query);
	stage_hide_runtimes(query);
	TRY(stage_even_lengths(query));
	stage_fit_noise(query);
	TRY(stage_filter_stacks(query));
	stage_filter_names(query);
	stage_settle_totals(query);
	stage_add_caveats(query);
	if (request->own_code) {
		stage_charge_own_code(query);
		stage_settle_totals(query);
	}
	*out = query;
	return NULL;
}

struct error *query_open(struct pool *pool, const struct query_request *request,
			 struct warnings *warnings, struct query **out)
{
	struct memo_key key = memo_key_on(pool, NULL);
	const struct memo *memo;

	query_request_add_to_key(&key, request);
	TRY(memo_get(pool, &key, make_query, (void *)request, &memo));
	const struct query *frozen = memo_value(memo);
	struct query *query = query_fork(pool, frozen, warnings);

	query->memo = memo;
	vec_each (warning, &frozen->warnings->list)
		warnings_take_over(warnings, warning);
	stage_mark_minor_warnings(query);
	*out = query;
	return NULL;
}

void query_add_samples_to_key(struct memo_key *key, const struct query *query)
{
	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		memo_key_add(key, run->twins.count);
		vec_each (twin, &run->twins)
			memo_key_add(key, *twin);
		if (!run->twins.count)
			memo_key_add(key, (uintptr_t)run->recorded_samples);
	}
}

struct memo_key query_key_before_stack_filters(const struct query *query)
{
	struct memo_key key = memo_key_on(query->pool, query->stepping);
	struct query_request *request = query_request_copy(query->pool, query->asked);

	vec_each (side, &request->sides)
		side->selection.focus = side->selection.ignore = side->selection.context = NULL;
	request->subject = NULL;
	request->dsos = request->symbols = (text_vec){0};
	query_request_add_to_key(&key, request);
	return key;
}

bool query_counts_samples(const struct query *query)
{
	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++)
		if (run->event->imported && run->event->imported->lacks_sample_counts)
			return false;
	return true;
}

bool query_has_stacks(const struct query *query)
{
	for (uint32_t run = 0; run < query->run_count; run++)
		if (event_stack_method(query->runs[run].event) == STACKS_NONE)
			return false;
	return true;
}

double query_mean_period(const struct query *query, uint32_t side, struct weight sum)
{
	return (double)sum.period / query->sides[side].work;
}

struct weight query_sum(const struct query *query, uint32_t side, const struct weight *by_run)
{
	const struct weight *own = by_run + (query->sides[side].runs - query->runs);
	struct weight sum = {0};

	for (uint32_t i = 0; i < query->sides[side].run_count; i++)
		weight_add(&sum, own[i]);
	return sum;
}

struct weight query_total(const struct query *query, uint32_t side)
{
	struct weight total = {0};

	for (uint32_t i = 0; i < query->sides[side].run_count; i++)
		weight_add(&total, query->sides[side].runs[i].total);
	return total;
}

const struct weight *query_totals(const struct query *query)
{
	struct weight *totals = pool_new_array(query->pool, struct weight, query->run_count);

	for (uint32_t run = 0; run < query->run_count; run++)
		totals[run] = query->runs[run].total;
	return totals;
}

double query_share(const struct query *query, uint32_t side, struct weight sum)
{
	uint64_t total = query_total(query, side).period;

	return total ? 100.0 * (double)sum.period / (double)total : 0;
}

const struct weight *query_function_weights(struct pool *pool, const struct query *query)
{
	size_t runs = query->run_count;
	struct weight *weights =
		pool_new_array(pool, struct weight, query->pairs.functions.count * runs);

	for (size_t column = 0; column < runs; column++) {
		const struct run *run = &query->runs[column];

		for (size_t i = 0; i < run->samples->groups.count; i++) {
			uint32_t leaf = run->samples->groups.items[i].leaf;

			job_poll_at(i);
			if (run->weights[i].samples)
				weight_add(&weights[run_steps(run, leaf).last->function * runs +
						    column],
					   run->weights[i]);
		}
	}
	return weights;
}

struct weight *run_stack_weights(struct pool *pool, const struct run *run)
{
	struct weight *weights = pool_new_array(pool, struct weight, run->stacks->nodes.count);

	for (size_t group = 0; group < run->samples->groups.count; group++)
		weight_add(&weights[run_stack(run, group)], run->weights[group]);
	return weights;
}
