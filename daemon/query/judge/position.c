#include "query/judge/position.h"

#include <math.h>

#include "query/compare.h"
#include "query/judge/statistics.h"

/* A function that moved by fewer standard errors between the ends counts as steady. */
#define STEADY_ERRORS 2
/* Functions with fewer samples in a run vote on the machine's speed together. */
#define SAMPLES_OF_A_VOTE 20
/* How much one function varies beyond sampling, and the machine's speed within minutes. */
#define SPREAD_OF_A_ROW 0.05
#define DRIFT 0.05
/* The functions that changed stand for the total if they make this much of its change. */
#define LEAST_PART_IN_ROWS 0.5
/* A hybrid with less than this much of the cost that both ends have has skipped some work. */
#define LEAST_PART_OF_WORK 0.5

/* One figure for each run of the query. */
struct run_figures {
	double *values;
	double least_variance; /* of one run, by sampling alone */
};

static double mean_of(const struct query *query, const double *values, uint32_t side)
{
	const struct side *runs = &query->sides[side];
	double sum = 0;

	for (uint32_t i = 0; i < runs->run_count; i++)
		sum += values[runs->runs + i - query->runs];
	return sum / runs->run_count;
}

/* It is widened as Student's t is, since it rests on few runs. */
static double variance_of_a_run(const struct query *query, struct run_figures figures)
{
	double squares = 0, degrees = query->run_count - query->side_count;

	for (uint32_t i = 0; i < query->run_count; i++)
		squares += pow(
			figures.values[i] - mean_of(query, figures.values, query->runs[i].side), 2);
	return fmax(squares / fmax(degrees, 1), figures.least_variance) *
	       (1 + 2 / fmax(degrees, 1));
}

/* `drift` is the error of a comparison with runs that were made some time before. */
static struct hybrid_position place(const struct query *query, struct run_figures figures,
				    double drift)
{
	uint32_t reference = query->side_count > SIDE_OF_REFERENCE ? SIDE_OF_REFERENCE : NEW;
	const struct side *sides = query->sides;
	double old = mean_of(query, figures.values, OLD), new = mean_of(query, figures.values, NEW);
	double against = mean_of(query, figures.values, reference);

	if (!(new > old &&against > 0))
		return (struct hybrid_position){.error = 1};
	double left = mean_of(query, figures.values, SIDE_OF_HYBRID) / against;
	double recovered = (1 - left) / (1 - old / new);
	double runs = 1.0 / sides[SIDE_OF_HYBRID].run_count + 1.0 / sides[reference].run_count +
		      pow(fmin(fabs(recovered), 1), 2) / sides[OLD].run_count;
	double error = hypot(sqrt(variance_of_a_run(query, figures) * runs),
			     reference == NEW ? drift * left * new : 0);

	return (struct hybrid_position){recovered, .error = error / (new - old)};
}

static double mean_of_ends(const struct query *query, const struct weight *weights)
{
	return (compare_cost(query, OLD, weights) + compare_cost(query, NEW, weights)) / 2;
}

static double samples_in_a_run(const struct query *query, const struct weight *weights)
{
	return (double)(query_sum(query, OLD, weights).samples +
			query_sum(query, NEW, weights).samples) /
	       (query->sides[OLD].run_count + query->sides[NEW].run_count);
}

static double cost_in_run(const struct query *query, const struct weight *weights, uint32_t run)
{
	return (double)weights[run].period / query->runs[run].work;
}

/* The functions, parted by whether their cost differs between the ends. */
struct parted_rows {
	struct weight *changed, *steady; /* their sums, by run */
	VEC(const struct weight *) voters;
	double shared_cost; /* what both ends have of each function */
};

/* With `is_strict`, only a significant change counts, so that small rows add no noise. */
static struct parted_rows part_rows(const struct judged_table *functions, bool is_strict)
{
	const struct table *table = functions->table;
	const struct query *query = table->query;
	struct weight *small = pool_new_array(query->pool, struct weight, query->run_count);
	struct parted_rows rows = {
		.changed = pool_new_array(query->pool, struct weight, query->run_count),
		.steady = pool_new_array(query->pool, struct weight, query->run_count)};

	for (size_t row = 0; row < table->rows.count; row++) {
		const struct weight *weights = table_self_weights(table, row);
		struct estimate estimate = judge_row(&functions->family, NEW, weights);
		double samples = samples_in_a_run(query, weights);
		bool is_steady =
			samples > 0 &&
			(is_strict ? !estimate.significant
				   : fabs(estimate.change) <= STEADY_ERRORS * estimate.error);

		rows.shared_cost +=
			fmin(compare_cost(query, OLD, weights), compare_cost(query, NEW, weights));
		weights_add(is_steady ? rows.steady : rows.changed, weights, query->run_count);
		if (is_steady && samples >= SAMPLES_OF_A_VOTE)
			vec_push(query->pool, &rows.voters, weights);
		else if (is_steady)
			weights_add(small, weights, query->run_count);
	}
	if (samples_in_a_run(query, small) >= SAMPLES_OF_A_VOTE)
		vec_push(query->pool, &rows.voters, small);
	return rows;
}

/* Each run's total as if the machine had been as fast as it was for the ends. */
static struct run_figures totals_at_one_speed(const struct query *query,
					      const struct parted_rows *rows)
{
	struct run_figures figures = {
		.values = pool_new_array(query->pool, double, query->run_count)};
	double changed = mean_of_ends(query, rows->changed), precision = 0;

	for (uint32_t run = 0; run < query->run_count; run++) {
		vote_vec votes = {0};

		vec_each (voter, &rows->voters)
			vec_push(query->pool, &votes,
				 (struct vote){cost_in_run(query, *voter, run) /
						       mean_of_ends(query, *voter),
					       1 / (1 / samples_in_a_run(query, *voter) +
						    pow(SPREAD_OF_A_ROW, 2))});
		double speed = votes_robust_mean(&votes);

		precision = votes_weight(&votes);
		figures.values[run] =
			mean_of_ends(query, rows->steady) +
			cost_in_run(query, rows->changed, run) / (speed > 0 ? speed : 1);
	}
	figures.least_variance =
		changed * changed *
		(1 / fmax(samples_in_a_run(query, rows->changed), 1) + 1 / precision);
	return figures;
}

static bool does_less_work(const struct judged_table *functions, const struct parted_rows *rows,
			   enum measure measure)
{
	const struct query *query = functions->table->query;

	if (measure == MEASURE_ELAPSED &&
	    samples_in_a_run(query, functions->sum) < SAMPLES_OF_A_VOTE)
		return measure_mean(query, SIDE_OF_HYBRID, measure) <
		       LEAST_PART_OF_WORK * measure_mean(query, OLD, measure);
	return rows->shared_cost / mean_of_ends(query, functions->sum) *
			       samples_in_a_run(query, functions->sum) >=
		       SAMPLES_OF_A_VOTE &&
	       compare_cost(query, SIDE_OF_HYBRID, functions->sum) <
		       LEAST_PART_OF_WORK * rows->shared_cost;
}

struct hybrid_position position_of_hybrid(const struct judged_table *functions,
					  enum measure measure)
{
	const struct query *query = functions->table->query;
	bool is_sampled = measure == measure_of_samples(query);
	struct parted_rows partings[] = {part_rows(functions, false), part_rows(functions, true)};
	struct run_figures totals = {.values =
					     pool_new_array(query->pool, double, query->run_count)};

	for (uint32_t run = 0; run < query->run_count; run++)
		totals.values[run] = is_sampled ? cost_in_run(query, functions->sum, run)
						: measure_of_run(&query->runs[run], measure);
	struct hybrid_position position = place(query, totals, DRIFT);

	/* A total that did not change significantly may be mostly the machine's doing. */
	double slowdown =
		is_sampled && noise_test_measured(judge_noise(query, NEW), functions->sum)
					.significant
			? mean_of(query, totals.values, NEW) - mean_of(query, totals.values, OLD)
			: 0;

	for (size_t i = 0; is_sampled && i < COUNT_OF(partings) && partings[i].voters.count; i++) {
		struct run_figures level = totals_at_one_speed(query, &partings[i]);
		struct hybrid_position by_rows = place(query, level, 0);
		double in_rows =
			mean_of(query, level.values, NEW) - mean_of(query, level.values, OLD);

		by_rows.is_by_rows = true;
		if (in_rows > LEAST_PART_IN_ROWS * slowdown && by_rows.error < position.error)
			position = by_rows;
	}
	position.does_less_work = does_less_work(functions, partings, measure);
	return position;
}
