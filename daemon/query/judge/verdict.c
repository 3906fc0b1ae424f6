#include "query/judge/verdict.h"

#include <math.h>

#include "query/compare.h"
#include "query/judge/conditions.h"
#include "query/judge/moved.h"

/* Fractions of the old cost that passes the filters. A smaller change decides no verdict. */
#define LEAST_CHANGE 0.01
/* "Same" needs such growth ruled out for each function, and the total measured within it. */
#define RESOLUTION 0.05
/* It also needs this much ruled out for the total, in which the machine's noise is not cancelled.
 */
#define RESOLUTION_OF_TOTAL 0.25
/* The rows scaled together if their factor is this far from 1, and makes most of the change. */
#define NOTABLE_SCALE 0.05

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

struct error *judge_moves(struct judged_table *judged, bool needs_callers)
{
	const bool *moved;

	TRY(moved_find(judged->table, &judged->family, needs_callers, &moved));
	judged->moved = moved;
	return NULL;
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
	double net;	  /* of all changes */
	double gain;	  /* of the significant falls, less what only moved; positive */
	double shortfall; /* of the least settled row */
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
		struct estimate estimate = judge_row(&judged->family, verdict->side, weights);

		summary.net += estimate.change;
		verdict->detectable =
			fmax(verdict->detectable,
			     100 * noise_detectable(&judged->family.sets[verdict->side], weights) /
				     total);
		if (judged_row_moved(judged, row, verdict->side)) {
			verdict->moved++;
			summary.gain -= estimate.change;
			continue;
		}
		summary.shortfall =
			fmax(summary.shortfall, estimate_shortfall(estimate, resolution));
		if (estimate.significant) {
			++*(estimate.change > 0 ? &verdict->grew : &verdict->shrank);
			*(estimate.change > 0 ? &verdict->growth : &summary.gain) +=
				fabs(estimate.change);
		}
	}
	return summary;
}

static enum outcome outcome_of(const struct verdict *verdict, struct row_summary rows,
			       struct estimate measured, double total)
{
	double least = LEAST_CHANGE * total;

	if (measured.significant && fabs(measured.change) > least)
		return measured.change > 0 ? OUTCOME_SLOWER : OUTCOME_FASTER;
	/* If the total rose, what looks like a gain of some rows may be a loss of all the others.
	 */
	if (rows.gain > least + 2 * verdict->growth && rows.net < -least &&
	    measured.change < RESOLUTION * total)
		return OUTCOME_FASTER;
	if (verdict->growth > least)
		return OUTCOME_SLOWER;
	if (rows.shortfall > 0 || fabs(measured.change) > RESOLUTION * total ||
	    measured.ceiling > RESOLUTION_OF_TOTAL * total)
		return OUTCOME_INCONCLUSIVE;
	return OUTCOME_SAME;
}

/* Adds what the samples cannot show. */
static void weigh_elapsed(const struct query *query, struct verdict *verdict)
{
	const struct elapsed_verdict *elapsed = &verdict->elapsed;
	double unsettled =
		estimate_shortfall(elapsed->waiting, RESOLUTION * query_elapsed(query, 0));

	verdict->waited = is_growth(elapsed->waiting) || is_growth(elapsed->unsampled);
	if (verdict->outcome == OUTCOME_SLOWER) {
		verdict->by_elapsed = verdict->waited && elapsed->blocked > elapsed->computing;
		return;
	}
	if (verdict->waited || elapsed->waiting.significant || elapsed->unsampled.significant) {
		verdict->by_elapsed = verdict->waited || verdict->outcome != OUTCOME_FASTER;
		verdict->outcome = verdict->waited ? OUTCOME_SLOWER : OUTCOME_FASTER;
		verdict->runs_needed = 0;
	} else if (unsettled > 0 && (verdict->outcome != OUTCOME_FASTER || elapsed->change > 0)) {
		verdict->by_elapsed = verdict->outcome != OUTCOME_INCONCLUSIVE;
		verdict->outcome = OUTCOME_INCONCLUSIVE;
		verdict->runs_needed =
			GREATER(verdict->runs_needed,
				runs_to_shrink_errors(query, verdict->side, unsettled));
	}
}

static struct verdict verdict_on_side(const struct judged_table *judged, uint32_t side)
{
	const struct query *query = judged->table->query;
	const struct noise *noise = judge_noise(query, side);
	double total = judge_base(query), base = filtered_base(judged);
	struct verdict verdict = {.outcome = OUTCOME_INCONCLUSIVE,
				  .side = side,
				  .change = NAN,
				  .scale = NAN,
				  .detectable = NAN,
				  .detectable_in_total = NAN,
				  .base = total,
				  .elapsed = elapsed_judge(query, side),
				  .same_build = conditions_same_build(query, side),
				  .in_turn = noise->trial.order == ORDER_IN_TURN};

	if (!compare_has_one_unit(query, side) || !judged->table->rows.count || total <= 0)
		return verdict;
	struct row_summary rows = sum_up_rows(judged, &verdict);
	struct estimate measured = noise_test_measured(noise, judged->sum);
	double by_scale = (noise->scale - 1) * compare_cost(query, 0, judged->sum);

	verdict.outcome = outcome_of(&verdict, rows, measured, base);
	verdict.scale = noise->scale;
	verdict.change = measured.significant || noise->scale_cause == SCALE_OF_PROGRAM
				 ? measured.change
				 : rows.net;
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
	if (verdict.elapsed.is_judged) {
		weigh_elapsed(query, &verdict);
		return verdict;
	}
	verdict.waited = conditions_waited(query, side);
	if (verdict.waited && verdict.outcome != OUTCOME_SLOWER) {
		verdict.outcome = OUTCOME_INCONCLUSIVE;
		verdict.runs_needed = 0;
	}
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
	for (uint32_t side = 1; side < query->side_count; side++) {
		struct verdict verdict = verdict_on_side(&functions, side);

		if (side == 1 || verdict.outcome > out->outcome ||
		    (verdict.outcome == out->outcome && verdict.change > out->change))
			*out = verdict;
		conditions_warn(query, side);
	}
	return NULL;
}
