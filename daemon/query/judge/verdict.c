#include "query/judge/verdict.h"

#include <math.h>

#include "query/compare.h"
#include "query/judge/conditions.h"
#include "query/judge/moved.h"
#include "query/judge/moved_rule.h"
#include "query/suite/benchmark.h"
#include "query/suite/unlike_work.h"

/* Fractions of the old cost that passes the filters. A smaller change decides no verdict. */
#define LEAST_CHANGE 0.01
/* "Same" needs such growth ruled out for each function, and the total measured within it. */
#define RESOLUTION 0.05
/* It also needs this much ruled out for the total, in which the machine's noise is not cancelled.
 */
#define RESOLUTION_OF_TOTAL 0.25
/* The rows scaled together if their factor is this far from 1, and makes most of the change. */
#define NOTABLE_SCALE 0.05
/* A verdict gives the totals as measured, unless noise took their change beyond this factor. */
#define MOST_DISTORTION 1.5

enum {
	RUNS_TO_BEGIN_WITH = 5,
	MOST_RUNS_ADVISED = 100,
};

struct judged_table judge_table(const struct table *table)
{
	const struct query *query = table->query;
	struct weight *sum = pool_new_array(query->pool, struct weight, query->run_count);

	for (size_t row = 0; row < table->rows.count; row++)
		weights_add(sum, table_self_weights(table, row), query->run_count);
	return (struct judged_table){
		table,
		family_of(query, table->children ? table->inclusive.items : table->self.items,
			  table->rows.count, true),
		.sum = sum};
}

struct judged_table judged_table_fork(struct query *query, const struct judged_table *frozen)
{
	struct table *table = pool_copy(query->pool, frozen->table, sizeof(*table));

	table->query = query;
	return (struct judged_table){table, family_fork(query, &frozen->family), frozen->moved,
				     frozen->sum};
}

struct error *judge_moves(struct judged_table *judged, bool needs_callers)
{
	const double *moved;

	TRY(moved_find(judged->table, &judged->family, needs_callers, &moved));
	judged->moved = moved;
	return NULL;
}

static double moved_to(const struct judged_table *judged, size_t row, uint32_t side)
{
	return judged->moved[row * judged->table->query->side_count + side];
}

struct estimate judged_row_rest(const struct judged_table *judged, size_t row, uint32_t side)
{
	return moved_rest(
		moved_to(judged, row, side),
		judge_row(&judged->family, side, table_ranked_weights(judged->table, row)));
}

bool judged_row_moved(const struct judged_table *judged, size_t row, uint32_t side)
{
	if (moved_to(judged, row, side) <= 0)
		return false;
	struct estimate growth =
		judge_row(&judged->family, side, table_ranked_weights(judged->table, row));

	return growth.significant && moved_accounts_for(moved_to(judged, row, side), growth);
}

const char *outcome_name(enum outcome outcome)
{
	static const char *const names[] = {"faster", "same", "inconclusive", "slower"};

	return names[outcome];
}

double estimate_shortfall(struct estimate estimate, double limit)
{
	if (estimate.ceiling <= limit)
		return 0;
	double to_prove = estimate.change > limit ? estimate.margin / estimate.change : INFINITY;
	double to_rule_out =
		(estimate.ceiling - estimate.change) / fmax(limit - estimate.change, limit / 2);

	return fmin(to_prove, to_rule_out);
}

uint32_t runs_to_shrink_errors(const struct query *query, uint32_t side, double factor)
{
	double runs = LESSER(query->sides[0].run_count, query->sides[side].run_count);

	/* One run a side does not show how noisy the machine is. */
	if (!trial_degrees(&judge_noise(query, side)->trial))
		return RUNS_TO_BEGIN_WITH;
	return (uint32_t)fmin(fmax(ceil(runs * factor * factor), runs + 2),
			      fmax(MOST_RUNS_ADVISED, runs + 2));
}

/* What the functions show, once the speed of each run is cancelled. */
struct row_summary {
	double net;	    /* of all changes */
	double gain;	    /* of the significant falls, less what only moved; positive */
	double gain_margin; /* a smaller gain is within the noise of the cost that moved */
	double shortfall;   /* of the least settled row */
	/* The significant changes that wrong names could account for, and a binary with one. */
	double guessed_change;
	const char *guessed_binary;
};

/* What changes are weighed against. A filter that leaves little must not make all of it look small.
 */
static double filtered_base(const struct judged_table *judged)
{
	const struct query *query = judged->table->query;
	double share = query_share(query, 0, query_sum(query, 0, judged->sum));

	return judge_base(query) * (share > 0 ? share / 100 : 1);
}

static struct row_summary sum_up_rows(const struct judged_table *judged, struct verdict *verdict)
{
	const struct table *table = judged->table;
	double total = judge_base(table->query), resolution = RESOLUTION * filtered_base(judged);
	struct row_summary summary = {0};

	for (size_t row = 0; row < table->rows.count; row++) {
		const struct weight *weights = table_self_weights(table, row);
		struct estimate estimate = judged_row_rest(judged, row, verdict->side);
		double moved = moved_to(judged, row, verdict->side);

		summary.net += estimate.change + moved;
		verdict->detectable =
			fmax(verdict->detectable,
			     100 * noise_detectable(&judged->family.sets[verdict->side], weights) /
				     total);
		summary.gain -= moved;
		if (moved_is_most_of(moved, estimate.change + moved))
			summary.gain_margin = hypot(summary.gain_margin, estimate.margin);
		if (judged_row_moved(judged, row, verdict->side)) {
			verdict->moved++;
			summary.gain -= estimate.change;
			if (estimate.change <= resolution)
				continue;
		}
		if (!estimate.significant)
			summary.shortfall =
				fmax(summary.shortfall, estimate_shortfall(estimate, resolution));
		const char *guessed = guessed_names_could_change_row(verdict->guessed, table, row,
								     estimate.change);

		if (estimate.significant && guessed) {
			summary.guessed_change += fabs(estimate.change);
			summary.guessed_binary = guessed;
		} else if (estimate.significant) {
			++*(estimate.change > 0 ? &verdict->grew : &verdict->shrank);
			*(estimate.change > 0 ? &verdict->growth : &summary.gain) +=
				fabs(estimate.change);
		}
	}
	return summary;
}

/* The change of the total, without what the machine's speed accounts for. */
static double net_change(const struct verdict *verdict, const struct noise *noise,
			 struct row_summary rows, struct estimate measured, double total)
{
	double net = noise->scale_cause == SCALE_OF_PROGRAM ? measured.change : rows.net;

	if (measured.significant)
		return measured.change;
	/* The noise of the other rows must not outweigh growth that is sure. */
	if (net <= 0 &&
	    verdict->growth - fmax(rows.gain, 0) > fmax(LEAST_CHANGE * total, rows.gain))
		return verdict->growth - fmax(rows.gain, 0);
	return net;
}

static enum outcome outcome_of(const struct verdict *verdict, struct row_summary rows,
			       struct estimate measured, double total)
{
	double least = LEAST_CHANGE * total;

	if (measured.significant && fabs(measured.change) > least)
		return measured.change > 0 ? OUTCOME_SLOWER : OUTCOME_FASTER;
	/* If the total rose, what looks like a gain of some rows may be a loss of all the others.
	 */
	if (rows.gain > fmax(least + 2 * verdict->growth, rows.gain_margin) &&
	    verdict->change < -least && measured.change < RESOLUTION * total)
		return OUTCOME_FASTER;
	if (verdict->is_slower_in_places && verdict->change > 0)
		return OUTCOME_SLOWER;
	if (rows.shortfall > 0 || fabs(measured.change) > RESOLUTION * total ||
	    measured.ceiling > RESOLUTION_OF_TOTAL * total)
		return OUTCOME_INCONCLUSIVE;
	return OUTCOME_SAME;
}

static bool is_distorted(double change_of_means, double change)
{
	return change_of_means / change > MOST_DISTORTION ||
	       change_of_means / change < 1 / MOST_DISTORTION;
}

static void speak_of_samples(struct verdict *verdict)
{
	double of_means = verdict->sampled[NEW] - verdict->sampled[OLD];

	verdict->is_corrected =
		(verdict->outcome == OUTCOME_SLOWER || verdict->outcome == OUTCOME_FASTER ||
		 (verdict->outcome == OUTCOME_SAME &&
		  fabs(of_means) > RESOLUTION * verdict->base)) &&
		is_distorted(of_means, verdict->change);
	verdict->old = verdict->sampled[OLD];
	verdict->new = verdict->is_corrected ? fmax(verdict->old + verdict->change, 0)
					     : verdict->sampled[NEW];
}

static void speak_of_elapsed(const struct query *query, enum outcome outcome,
			     struct verdict *verdict)
{
	verdict->outcome = outcome;
	verdict->measure = MEASURE_ELAPSED;
	verdict->old = measure_mean(query, 0, MEASURE_ELAPSED);
	verdict->new = measure_mean(query, verdict->side, MEASURE_ELAPSED);
	verdict->error = verdict->elapsed.own.error;
	verdict->is_corrected =
		verdict->elapsed.own.change != 0 && outcome != OUTCOME_INCONCLUSIVE &&
		is_distorted(verdict->new - verdict->old, verdict->elapsed.own.change);
	if (verdict->is_corrected)
		verdict->new = verdict->old + verdict->elapsed.own.change;
	verdict->runs_needed = outcome == OUTCOME_INCONCLUSIVE ? verdict->runs_needed : 0;
}

/* Adds what the samples cannot show. */
static void weigh_elapsed(const struct query *query, struct verdict *verdict)
{
	static const enum outcome outcomes[] = {[ELAPSED_FELL] = OUTCOME_FASTER,
						[ELAPSED_STAYED] = OUTCOME_SAME,
						[ELAPSED_GREW] = OUTCOME_SLOWER};
	const struct elapsed_verdict *elapsed = &verdict->elapsed;
	enum elapsed_say say = elapsed_say(query, verdict->side, elapsed, verdict->change);
	double resolution = RESOLUTION * measure_mean(query, 0, MEASURE_ELAPSED);
	struct estimate unsampled = elapsed_borne_out(elapsed, elapsed->unsampled);
	double unsettled =
		fmax(estimate_shortfall(elapsed_borne_out(elapsed, elapsed->waiting), resolution),
		     unsampled.change > resolution ? estimate_shortfall(unsampled, resolution) : 0);

	verdict->waited = say == ELAPSED_GREW &&
			  (is_growth(elapsed->waiting) || is_growth(elapsed->unsampled));
	if (say != ELAPSED_FOLLOWS_SAMPLES) {
		speak_of_elapsed(query, outcomes[say], verdict);
	} else if (unsettled > 0 && verdict->outcome != OUTCOME_SLOWER &&
		   (verdict->outcome != OUTCOME_FASTER || elapsed->own.change > 0)) {
		verdict->runs_needed =
			GREATER(verdict->runs_needed,
				runs_to_shrink_errors(query, verdict->side, unsettled));
		if (verdict->outcome != OUTCOME_INCONCLUSIVE)
			speak_of_elapsed(query, OUTCOME_INCONCLUSIVE, verdict);
	}
}

/* For a doubt that more runs of the same kind would leave as it is. */
static void cast_doubt(struct verdict *verdict, const char *doubt)
{
	verdict->outcome = OUTCOME_INCONCLUSIVE;
	verdict->doubt = doubt;
	verdict->runs_needed = 0;
	if (verdict->measure != MEASURE_ELAPSED)
		speak_of_samples(verdict);
}

static void weigh_unseen_waiting(const struct query *query, struct verdict *verdict)
{
	double growth = query_elapsed(query, verdict->side) / query_elapsed(query, 0) - 1;

	verdict->waited = conditions_waited(query, verdict->side);
	if (verdict->waited && verdict->outcome != OUTCOME_SLOWER)
		cast_doubt(
			verdict,
			pool_printf(query->pool,
				    "elapsed time grew by %.0f%%, which these samples do not see",
				    100 * growth));
}

/* In a set time, a function can only grow by what the others lose, and the total tells nothing. */
static void weigh_set_time(const struct query *query, struct verdict *verdict)
{
	double change = fabs(verdict->sampled[NEW] - verdict->sampled[OLD]);

	if (change > fmax(fabs(verdict->change), verdict->growth) / 2 ||
	    !(verdict->grew + verdict->shrank) || !conditions_equally_long(query, verdict->side))
		return;
	verdict->unlike_work =
		"Functions changed, yet all runs last the same, as if for a set time. "
		"Give the work that each side did with --old-work and --new-work.";
	if (verdict->outcome != OUTCOME_SLOWER)
		cast_doubt(verdict,
			   "the sides seem to have done different amounts of work in a set time");
}

static void weigh_signs_of_unlike_work(const struct query *query, struct verdict *verdict)
{
	const struct query_request *request = query->request;
	struct unlike_work sign = unlike_work_find(
		query, verdict, request->has_gate ? request->fail_above : 100 * RESOLUTION);

	if (!sign.clause)
		return;
	verdict->unlike_work = sign.advice;
	if (verdict->outcome != OUTCOME_SLOWER)
		cast_doubt(verdict, sign.clause);
	else
		verdict->unlike_work =
			pool_printf(query->pool, "It may be slower than it seems, as %s. %s",
				    sign.clause, sign.advice);
}

/* A server that waits more, or uses fewer threads, answers fewer requests at the same cost. */
static void weigh_rate_of_load(const struct query *query, struct verdict *verdict)
{
	if (!benchmark_is_of_kind(query, FIGURE_REQUEST) || query->sides->selection->event)
		return;
	struct estimate interval = measure_test(query, verdict->side, MEASURE_ELAPSED);
	double growth = interval.change / measure_mean(query, 0, MEASURE_ELAPSED);

	if (interval.significant &&
	    growth > fmax(RESOLUTION, 2 * (verdict->new / verdict->old - 1))) {
		verdict->elapsed.own = interval;
		speak_of_elapsed(query, OUTCOME_SLOWER, verdict);
	}
}

/* A profile that is twice as long, and a program that is twice as slow all over, look alike. */
static void weigh_guessed_length(const struct query *query, struct verdict *verdict)
{
	if (!query->evened_by_guess)
		return;
	verdict->unlike_work =
		"Nearly all functions differ by one factor, as if the profiles were of different "
		"lengths. Give the work that each side did with --old-work and --new-work.";
	if (verdict->outcome != OUTCOME_SLOWER)
		cast_doubt(verdict, "the profiles seem to cover different amounts of work");
}

/* The odd run may be a slowdown that strikes only now and then. */
static void weigh_odd_runs(const struct query *query, struct verdict *verdict)
{
	if (verdict->outcome == OUTCOME_SAME &&
	    side_factor_of_odd_runs(&query->sides[verdict->side]) > 1 + RESOLUTION)
		cast_doubt(verdict, "a run that was far slower is left out");
}

static double lost_part(const struct side *side)
{
	double sum = 0;

	for (uint32_t run = 0; run < side->run_count; run++)
		sum += profile_lost_part(side->runs[run].profile);
	return sum / side->run_count;
}

/* Unlike throttled time, losses cannot be made up for, as they may have been of other records. */
static void weigh_lost_samples(const struct query *query, struct verdict *verdict)
{
	double old = lost_part(query->sides), new = lost_part(&query->sides[verdict->side]);

	if (new - old <= RESOLUTION || verdict->outcome == OUTCOME_SLOWER)
		return;
	verdict->unlike_work = "The new side's cost is understated by the samples that it lost. "
			       "Record with a lower -F or a larger -m.";
	cast_doubt(verdict,
		   pool_printf(query->pool, "the new side lost %.0f%% of its samples", 100 * new));
}

static void object(struct verdict *verdict, const char *doubt, const char *objection)
{
	cast_doubt(verdict, doubt);
	verdict->is_slower_in_places = false;
	verdict->objection = objection;
}

/* Wrong names leave the total as it is, unless it is the total of functions of certain names. */
static void weigh_guessed_names(const struct judged_table *judged, struct row_summary rows,
				struct verdict *verdict)
{
	struct pool *pool = judged->table->query->pool;
	double base = filtered_base(judged);
	const char *binary = guessed_names_could_change_total(
		verdict->guessed, judged->table, fmax(fabs(verdict->change), RESOLUTION * base));

	if (binary)
		object(verdict,
		       pool_printf(pool, "the filters select by names that are a guess in %s",
				   binary),
		       guessed_names_advice(pool, binary));
	else if (rows.guessed_change > LEAST_CHANGE * base && verdict->measure != MEASURE_ELAPSED &&
		 (verdict->outcome == OUTCOME_SAME || verdict->outcome == OUTCOME_INCONCLUSIVE))
		cast_doubt(verdict,
			   pool_printf(pool, "functions changed in %s, whose names are a guess",
				       rows.guessed_binary));
}

static void weigh_mixed_builds(const struct query *query, struct verdict *verdict)
{
	if (conditions_mix_builds(query, verdict->side))
		object(verdict, "the runs of one side are of different builds",
		       "The runs of one side are of different builds. Give each build its own side "
		       "of --vs.");
}

static struct verdict verdict_on_side(const struct judged_table *judged, uint32_t side)
{
	const struct query *query = judged->table->query;
	const struct noise *noise = judge_noise(query, side);
	double total = judge_base(query), base = filtered_base(judged);
	struct verdict verdict = {.outcome = OUTCOME_INCONCLUSIVE,
				  .side = side,
				  .measure = measure_of_samples(query),
				  .old = NAN,
				  .new = NAN,
				  .error = NAN,
				  .sampled = {compare_cost(query, 0, judged->sum),
					      compare_cost(query, side, judged->sum)},
				  .change = NAN,
				  .scale = NAN,
				  .detectable = NAN,
				  .detectable_in_total = NAN,
				  .base = total,
				  .guessed = guessed_names_find(query, side),
				  .elapsed = elapsed_judge(query, side),
				  .memory = memory_judge(query, side),
				  .same_build = conditions_same_build(query, side),
				  .in_turn = noise->trial.order == ORDER_IN_TURN};

	if (!compare_has_one_unit(query, side) || !judged->table->rows.count || total <= 0)
		return verdict;
	struct estimate measured = noise_test_measured(noise, judged->sum);
	struct row_summary rows =
		benchmark_is_mixed(query)
			? (struct row_summary){measured.change,
					       .shortfall = estimate_shortfall(measured,
									       RESOLUTION * base)}
			: sum_up_rows(judged, &verdict);
	double by_scale = (noise->scale - 1) * compare_cost(query, 0, judged->sum);

	verdict.change = net_change(&verdict, noise, rows, measured, base);
	verdict.error = measured.significant || noise->scale_cause != SCALE_OF_MACHINE
				? measured.error
				: judge_row(&judged->family, side, judged->sum).error;
	verdict.is_slower_in_places = verdict.growth > LEAST_CHANGE * base;
	verdict.outcome = outcome_of(&verdict, rows, measured, base);
	verdict.scale = noise->scale;
	verdict.detectable_in_total = 100 * noise_detectable_in_total(noise, judged->sum) / total;
	verdict.scaled_together = fabs(noise->scale - 1) > NOTABLE_SCALE &&
				  fabs(measured.change - by_scale) < fabs(by_scale) / 3;
	if (verdict.outcome == OUTCOME_INCONCLUSIVE)
		verdict.runs_needed = runs_to_shrink_errors(
			query, side,
			fmax(fmax(rows.shortfall,
				  estimate_shortfall(measured, RESOLUTION_OF_TOTAL * base)),
			     fabs(measured.change) > RESOLUTION * base
				     ? measured.margin / fabs(measured.change)
				     : 0));
	speak_of_samples(&verdict);
	if (verdict.elapsed.is_judged)
		weigh_elapsed(query, &verdict);
	else
		weigh_unseen_waiting(query, &verdict);
	weigh_rate_of_load(query, &verdict);
	weigh_set_time(query, &verdict);
	weigh_guessed_length(query, &verdict);
	weigh_signs_of_unlike_work(query, &verdict);
	weigh_odd_runs(query, &verdict);
	weigh_lost_samples(query, &verdict);
	weigh_guessed_names(judged, rows, &verdict);
	weigh_mixed_builds(query, &verdict);
	return verdict;
}

struct error *verdict_of(const struct judged_table *judged, struct verdict *out)
{
	struct query *query = judged->table->query;
	struct judged_table functions = *judged;

	if (judged->table->keys != (KEY_DSO | KEY_SYMBOL) || judged->table->children) {
		functions = judge_table(table_build(query, KEY_DSO | KEY_SYMBOL, false));
		TRY(judge_moves(&functions, false));
	}
	struct verdict *by_side = pool_new_array(query->pool, struct verdict, query->side_count);

	for (uint32_t side = 1; side < query->side_count; side++) {
		struct verdict *verdict = &by_side[side];

		*verdict = verdict_on_side(&functions, side);
		verdict->by_side = by_side;
		if (side == 1 || verdict->outcome > out->outcome ||
		    (verdict->outcome == out->outcome && verdict->change > out->change))
			*out = *verdict;
		conditions_warn(query, side);
	}
	return NULL;
}

double verdict_change(const struct verdict *verdict)
{
	return verdict->measure == MEASURE_ELAPSED ? verdict->new - verdict->old : verdict->change;
}
