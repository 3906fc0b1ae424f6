#include "query/judge/gate.h"

#include <math.h>

#include "query/compare.h"
#include "query/judge/conditions.h"
#include "query/judge/summary.h"
#include "query/suite/benchmark.h"

/* A pass is firm if this many standard errors would not take the total... */
#define ERRORS_OF_LUCK 4
/* ...above the limit by this percentage of the old total. */
#define GROSS_EXCESS 10

struct gate_check {
	const struct query *query;
	struct gate gate;
	double limit; /* a percentage, like the next */
	/* The greatest growth that measured above the limit without being significant. */
	double unsure_growth;
	const char *unsure_name;
};

const char *gate_outcome_name(enum gate_outcome outcome)
{
	static const char *const names[] = {"passed", "undecided", "tripped"};

	return names[outcome];
}

static void note_unsure(struct gate_check *check, double growth, const char *name)
{
	if (growth <= fmax(check->limit, check->unsure_growth))
		return;
	check->unsure_growth = growth;
	check->unsure_name = name;
}

/* `base` is what the limit is a percentage of. */
static bool trips(struct gate_check *check, uint32_t side, struct estimate estimate, double base)
{
	double allowed = check->limit / 100 * base;

	check->gate.possible_growth =
		fmax(check->gate.possible_growth, 100 * estimate.ceiling / base);
	if (estimate.ceiling > allowed)
		check->gate.runs_needed =
			GREATER(check->gate.runs_needed,
				runs_to_shrink_errors(check->query, side,
						      estimate_shortfall(estimate, allowed)));
	return estimate.significant && estimate.change > allowed;
}

/* Where threads or waits kept the growth of the samples out of elapsed time, it trips nothing. */
static bool samples_count(const struct verdict *verdict)
{
	return verdict->measure != MEASURE_ELAPSED || verdict->outcome >= OUTCOME_INCONCLUSIVE;
}

static void check_elapsed(struct gate_check *check, const struct verdict *verdict)
{
	const struct elapsed_verdict *elapsed = &verdict->elapsed;
	double base = measure_mean(check->query, 0, MEASURE_ELAPSED);
	struct estimate waiting = elapsed_borne_out(elapsed, elapsed->waiting);
	struct estimate unsampled = elapsed_borne_out(elapsed, elapsed->unsampled);
	double measured = fmin(fmax(waiting.change, unsampled.change), elapsed->own.change);

	check->gate.elapsed |= trips(check, verdict->side, waiting, base);
	if (unsampled.significant || 100 * unsampled.change / base > check->limit)
		check->gate.elapsed |= trips(check, verdict->side, unsampled, base);
	if (verdict->measure == MEASURE_ELAPSED) {
		check->gate.elapsed |= trips(check, verdict->side, elapsed->own, base);
		measured = elapsed->own.change;
	}
	note_unsure(check, 100 * measured / base, "Elapsed time");
}

static void check_odd_runs(struct gate_check *check, const struct verdict *verdict)
{
	const struct side *side = &check->query->sides[verdict->side];
	double factor = side_factor_of_odd_runs(side);
	double growth = 100 * (factor * verdict->new / verdict->old - 1);

	if (factor > 1 && growth > check->limit)
		check->gate.reason = pool_printf(
			check->query->pool,
			"With the odd run %s, which is left out, the change would be %s. Record "
			"another in its place.",
			side->odd_runs.items->path, summary_percent(check->query->pool, growth));
}

static void check_totals(struct gate_check *check, const struct judged_table *judged,
			 const struct verdict *verdict)
{
	const struct query *query = check->query;
	uint32_t side = verdict->side;
	double base = judge_base(query);

	if (verdict->objection) {
		check->gate.reason = verdict->objection;
		check->gate.possible_growth = NAN;
		return;
	}
	check_odd_runs(check, verdict);
	if (verdict->unlike_work)
		check->gate.reason = verdict->unlike_work;
	if (verdict->elapsed.is_judged)
		check_elapsed(check, verdict);
	else if (verdict->measure == MEASURE_ELAPSED)
		check->gate.elapsed |= trips(check, side, verdict->elapsed.own, verdict->old);
	if (!samples_count(verdict))
		return;
	struct estimate total = judge_total(&judged->family, side, judged->sum);
	struct estimate measured = noise_test_measured(judge_noise(query, side), judged->sum);

	check->gate.total |= trips(check, side, total, base);
	note_unsure(check, 100 * measured.change / base, "The total");
	check->gate.could_be_luck |=
		100 * (measured.change + ERRORS_OF_LUCK * measured.error) / base >
		check->limit + GROSS_EXCESS;
	if (verdict->waited && !verdict->elapsed.is_judged) {
		double growth = 100 * (query_elapsed(query, side) / query_elapsed(query, 0) - 1);

		check->gate.is_inconclusive = true;
		if (growth > check->limit && !query->sides[side].selection->event &&
		    !verdict->elapsed.is_known)
			check->gate.reason = pool_printf(
				query->pool,
				"Elapsed time grew by %.0f%%, and without switch records a wait "
				"cannot be told from a busy machine.",
				growth);
	}
}

static bool row_trips(struct gate_check *check, const struct judged_table *judged, uint32_t row,
		      const struct verdict *verdict)
{
	uint32_t side = verdict->side;
	const struct table *table = judged->table;
	struct estimate estimate = judged_row_rest(judged, row, side);
	double base = judge_base(table->query), growth = 100 * estimate.change / base;
	uint32_t function = table_row_function(table, row);

	if (growth > fmax(check->limit, check->unsure_growth))
		note_unsure(check, growth,
			    function == NO_ID ? "A row"
					      : pool_printf(table->query->pool, "The cost of %s",
							    pairs_label(table->query, function)));
	if (judged_row_moved(judged, row, side) || !trips(check, side, estimate, base))
		return false;
	const char *guessed =
		guessed_names_could_change_row(verdict->guessed, table, row, estimate.change);

	if (guessed)
		check->gate.reason = guessed_names_advice(check->query->pool, guessed);
	return !guessed;
}

static double largest_change(const struct query *query, const struct weight *weights)
{
	double largest = -INFINITY;

	for (uint32_t side = 1; side < query->side_count; side++)
		largest = fmax(largest, compare_change(query, side, weights));
	return largest;
}

static int compare_growth(const void *left, const void *right, void *context)
{
	const struct table *table = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	double of_a = largest_change(table->query, table_ranked_weights(table, a));
	double of_b = largest_change(table->query, table_ranked_weights(table, b));

	return of_a != of_b ? COMPARE(of_b, of_a) : COMPARE(a, b);
}

static void trip(struct gate *gate)
{
	gate->outcome = GATE_TRIPPED;
	gate->reason = NULL;
	gate->is_inconclusive = gate->could_be_luck = false;
}

static const char *unsure_text(const struct query *query, const char *name, double growth)
{
	return pool_printf(query->pool,
			   "%s measured %s, which is above the limit but within noise.", name,
			   summary_percent(query->pool, growth));
}

static void decide(struct gate_check *check)
{
	struct gate *gate = &check->gate;

	if (gate->total || gate->elapsed || gate->rows.count) {
		trip(gate);
		return;
	}
	if (gate->reason)
		gate->runs_needed = 0;
	else if (check->unsure_name)
		gate->reason = unsure_text(check->query, check->unsure_name, check->unsure_growth);
	gate->outcome = gate->reason ? GATE_UNDECIDED : GATE_PASSED;
	gate->could_be_luck &= gate->outcome == GATE_PASSED;
	gate->is_inconclusive |= gate->reason || gate->possible_growth > check->limit;
}

struct gate gate_of(const struct judged_table *judged, const struct verdict *verdict, double limit)
{
	const struct table *table = judged->table;
	const struct query *query = table->query;
	struct gate_check check = {
		query, {.change = largest_change(query, judged->sum)}, .limit = limit};
	size_t judged_rows = benchmark_is_mixed(query) ? 0 : table->rows.count;

	for (uint32_t side = 1; side < query->side_count; side++)
		check_totals(&check, judged, &verdict->by_side[side]);
	for (uint32_t row = 0; row < judged_rows; row++) {
		bool tripping = false;

		for (uint32_t side = 1; side < query->side_count; side++)
			if (samples_count(&verdict->by_side[side]) &&
			    !verdict->by_side[side].objection)
				tripping |= row_trips(&check, judged, row, &verdict->by_side[side]);
		if (tripping)
			vec_push(query->pool, &check.gate.rows, row);
	}
	vec_sort_with(&check.gate.rows, compare_growth, (void *)table);
	decide(&check);
	return check.gate;
}

/* For a doubt that more runs would not settle. */
static void leave_undecided(struct gate *gate, const char *reason)
{
	gate->is_inconclusive = true;
	if (gate->outcome != GATE_PASSED)
		return;
	gate->outcome = GATE_UNDECIDED;
	gate->reason = reason;
	gate->runs_needed = 0;
	gate->could_be_luck = false;
}

static void check_hidden_memory(struct gate *gate, const struct query *query,
				const struct hidden_peak *peak, double limit)
{
	if (peak->name && peak->new - peak->old > limit / 100 * peak->old)
		leave_undecided(
			gate,
			pool_printf(
				query->pool,
				"The memory of `%s` measured %s, but only that of the largest "
				"process is exact. Run the program without its launcher.",
				peak->name,
				summary_percent(query->pool, 100 * (peak->new / peak->old - 1))));
}

void gate_add_memory(struct gate *gate, const struct query *query, const struct verdict *verdict,
		     double limit)
{
	for (uint32_t side = 1; side < query->side_count; side++) {
		const struct memory_verdict *memory = &verdict->by_side[side].memory;
		struct estimate estimate = memory->estimate;
		double allowed = limit / 100 * memory->old;

		if (verdict->by_side[side].objection && conditions_mix_builds(query, side)) {
			leave_undecided(gate, verdict->by_side[side].objection);
			continue;
		}
		check_hidden_memory(gate, query, &memory->hidden, limit);
		if (estimate.ceiling <= allowed || !memory_can_tell(estimate.ceiling))
			continue;
		gate->memory |= estimate.significant && estimate.change > allowed;
		gate->is_inconclusive = true;
		gate->runs_needed = GREATER(
			gate->runs_needed,
			runs_to_shrink_errors(query, side, estimate_shortfall(estimate, allowed)));
		if (estimate.change <= allowed || !memory_can_tell(estimate.change) ||
		    gate->outcome != GATE_PASSED)
			continue;
		gate->outcome = GATE_UNDECIDED;
		gate->reason =
			unsure_text(query, "Peak memory", 100 * estimate.change / memory->old);
	}
	if (gate->memory || gate->outcome == GATE_TRIPPED)
		trip(gate);
}
