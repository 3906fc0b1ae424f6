#include "query/judge/judge.h"

#include <math.h>

#include "query/compare.h"
#include "query/judge/statistics.h"
#include "query/memo.h"
#include "query/stages.h"
#include "query/suite/benchmark.h"

#define INTERVAL_MISSES 0.05

struct timed_run {
	struct time_range span;
	const struct run *run;
};

static int compare_starts(const void *left, const void *right)
{
	const struct timed_run *a = left, *b = right;

	return a->span.first != b->span.first ? COMPARE(a->span.first, b->span.first)
					      : COMPARE(a->run, b->run);
}

/* The times of two machines, or of runs that overlap, say nothing of an order. */
static enum run_order order_of(const struct timed_run *runs, size_t count)
{
	size_t changes_of_side = 0;
	bool in_turn = count > 2 && count % 2 == 0;

	for (size_t i = 1; i < count; i++) {
		if (runs[i].span.first <= runs[i - 1].span.last ||
		    !same_text(runs[i].run->profile->header.hostname,
			       runs->run->profile->header.hostname))
			return ORDER_MIXED;
		changes_of_side += runs[i].run->side != runs[i - 1].run->side;
		in_turn &= i % 2 == 0 || runs[i].run->side != runs[i - 1].run->side;
	}
	return in_turn ? ORDER_IN_TURN : changes_of_side == 1 ? ORDER_IN_BLOCKS : ORDER_MIXED;
}

static bool has_kernel_samples(const struct run *run)
{
	for (uint32_t dso = 0; dso < profile_dso_count(run->profile); dso++)
		if (profile_dso(run->profile, dso)->code.kind == CODE_KERNEL &&
		    run->index->dsos[dso].sampled)
			return true;
	return false;
}

/* The samples of a benchmark are scaled, so only its own total says what one of them weighs. */
static double usual_period_of(const struct run *run)
{
	if (run->figures.count && run->total.samples)
		return (double)run->total.period / (double)run->total.samples;
	return (double)run->samples->period / (double)GREATER(run->samples->count, 1);
}

static struct trial trial_of(struct pool *pool, const struct query *query, uint32_t side)
{
	struct trial trial = {.follows_speed = event_follows_speed(query->runs->event),
			      .is_of_waits = event_is_wait(query->runs->event),
			      .looks = GREATER(query->request->looks, 1)};
	VEC(struct timed_run) runs = {0};

	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++)
		if (run->side == 0 || run->side == side)
			vec_push(pool, &runs, (struct timed_run){run_span(run), run});
	vec_sort(&runs, compare_starts);
	trial.order = order_of(runs.items, runs.count);
	for (int which = OLD; which <= NEW; which++)
		trial.sides[which].runs = pool_new_array(pool, struct trial_run, runs.count);
	vec_each (timed, &runs) {
		const struct run *run = timed->run;
		struct trial_side *own = &trial.sides[run->side ? NEW : OLD];

		trial.has_kernel_samples |= has_kernel_samples(run);
		trial.dividing_samples += benchmark_sets_totals(query) ? run->total.samples : 0;

		own->runs[own->count++] = (struct trial_run){(uint32_t)(run - query->runs),
							     run->work, usual_period_of(run)};
	}
	return trial;
}

double judge_base(const struct query *query)
{
	double total = query_mean_period(query, 0, query_total(query, 0));
	const struct side *old = query->sides;

	return event_is_wait(query->runs->event)
		       ? fmax(total, query_elapsed(query, 0) * old->run_count / old->work)
		       : total;
}

/* Whether the costs come without a number of samples that would give their sampling error. */
static bool is_of_measurements(const struct query *query)
{
	return event_is_wait(query->runs->event) || !query_counts_samples(query);
}

/* The value has a noise for each side. */
static struct error *fit_all_sides(struct pool *pool, void *context, const void **out)
{
	const struct query *query = context;
	SCRATCH_POOL(scratch, pool);
	const struct weight *functions = query_function_weights(scratch, query);
	struct noise *noises = pool_new_array(pool, struct noise, query->side_count);

	for (uint32_t side = 1; side < query->side_count; side++) {
		struct trial trial = trial_of(pool, query, side);

		noises[side] = is_of_measurements(query)
				       ? noise_of_measurements(pool, trial, judge_base(query))
				       : noise_fit(pool, trial, functions,
						   query->pairs.functions.count, query->run_count);
	}
	*out = noises;
	return NULL;
}

void stage_fit_noise(struct query *query)
{
	if (query->side_count < 2)
		return;
	struct memo_key key = query_key_before_stack_filters(query);
	const struct noise *noises =
		memo_value(memo_require(query->pool, &key, fit_all_sides, query));

	for (uint32_t side = 1; side < query->side_count; side++)
		query->sides[side].noise = noise_fork(query->pool, &noises[side]);
}

struct family family_of(const struct query *query, const struct weight *rows, size_t count,
			bool with_total)
{
	struct family family = {
		query, .sets = pool_new_array(query->pool, struct row_set, query->side_count)};
	size_t comparisons = with_total;
	uint64_t samples = 0;

	if (query->side_count < 2)
		return family;
	for (size_t row = 0; row < count; row++, rows += query->run_count) {
		uint64_t before = samples;

		for (uint32_t run = 0; run < query->run_count; run++)
			samples += rows[run].samples;
		comparisons += is_of_measurements(query) ? samples > before
							 : noise_can_tell(rows, query->run_count);
	}
	comparisons = GREATER(comparisons, 1) * (query->side_count - 1);
	for (uint32_t side = 1; side < query->side_count; side++)
		family.sets[side] = (struct row_set){judge_noise(query, side), comparisons,
						     .samples = (double)samples};
	family.sampling_critical = student_critical_value(INTERVAL_MISSES / (double)comparisons, 0);
	return family;
}

struct family family_fork(const struct query *query, const struct family *frozen)
{
	struct family family = *frozen;

	family.query = query;
	family.sets =
		pool_copy(query->pool, frozen->sets, query->side_count * sizeof(*family.sets));
	for (uint32_t side = 1; side < query->side_count; side++)
		family.sets[side].noise = judge_noise(query, side);
	return family;
}

static const struct estimate incomparable = {NAN, NAN, NAN, NAN, false};

struct estimate judge_row(const struct family *family, uint32_t side, const struct weight *weights)
{
	if (!compare_has_one_unit(family->query, side))
		return incomparable;
	return noise_test_row(&family->sets[side], weights);
}

struct estimate judge_total(const struct family *family, uint32_t side,
			    const struct weight *weights)
{
	if (!compare_has_one_unit(family->query, side))
		return incomparable;
	return noise_test_total(&family->sets[side], weights);
}

struct interval judge_interval(const struct family *family, uint32_t side,
			       const struct weight *weights, struct estimate estimate)
{
	const struct noise *noise = judge_noise(family->query, side);
	double measured = compare_change(family->query, side, weights);

	if (trial_degrees(&noise->trial))
		return (struct interval){fmin(estimate.change - estimate.margin, measured),
					 fmax(estimate.change + estimate.margin, measured)};
	double margin = family->sampling_critical * noise_sampling_error(noise, weights);

	return (struct interval){measured - margin, measured + margin};
}

bool judge_has_runs(const struct query *query)
{
	for (uint32_t side = 1; side < query->side_count; side++)
		if (!trial_degrees(&judge_noise(query, side)->trial))
			return false;
	return query->side_count > 1;
}
