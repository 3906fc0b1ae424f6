#include "query/judge/gate.h"

#include <math.h>

#include "query/compare.h"
#include "query/judge/conditions.h"

struct gate_check {
	const struct query *query;
	struct gate gate;
	double allowed, ceiling;
};

static bool trips(struct gate_check *check, uint32_t side, struct estimate estimate)
{
	check->ceiling = fmax(check->ceiling, estimate.ceiling);
	if (estimate.ceiling > check->allowed)
		check->gate.runs_needed = GREATER(
			check->gate.runs_needed,
			runs_to_shrink_errors(check->query, side,
					      estimate_shortfall(estimate, check->allowed)));
	return estimate.significant && estimate.change > check->allowed;
}

/* The limit is then a percentage of elapsed time, so the estimate is scaled to the gate's base. */
static bool trips_in_elapsed(struct gate_check *check, uint32_t side, struct estimate estimate)
{
	double factor = judge_base(check->query) / query_elapsed(check->query, 0);

	estimate.change *= factor;
	estimate.margin *= factor;
	estimate.ceiling *= factor;
	return trips(check, side, estimate);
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

struct gate gate_of(const struct judged_table *judged, double limit)
{
	const struct table *table = judged->table;
	const struct query *query = table->query;
	struct gate_check check = {query,
				   {.change = largest_change(query, judged->sum)},
				   .allowed = limit / 100 * judge_base(query)};
	bool waited = false;

	for (uint32_t side = 1; side < query->side_count; side++) {
		struct elapsed_verdict elapsed = elapsed_judge(query, side);

		check.gate.total |=
			trips(&check, side, judge_total(&judged->family, side, judged->sum));
		if (!elapsed.is_judged) {
			waited |= conditions_waited(query, side);
			continue;
		}
		check.gate.elapsed |= trips_in_elapsed(&check, side, elapsed.waiting);
		if (elapsed.unsampled.significant)
			check.gate.elapsed |= trips_in_elapsed(&check, side, elapsed.unsampled);
	}
	for (uint32_t row = 0; row < table->rows.count; row++) {
		bool tripping = false;

		for (uint32_t side = 1; side < query->side_count; side++)
			if (!judged_row_moved(judged, row, side))
				tripping |= trips(&check, side,
						  judge_row(&judged->family, side,
							    table_ranked_weights(table, row)));
		if (tripping)
			vec_push(query->pool, &check.gate.rows, row);
	}
	vec_sort_with(&check.gate.rows, compare_growth, (void *)table);
	check.gate.possible_growth = 100 * check.ceiling / judge_base(query);
	check.gate.is_inconclusive =
		!gate_is_tripped(&check.gate) && (check.ceiling > check.allowed || waited);
	return check.gate;
}
