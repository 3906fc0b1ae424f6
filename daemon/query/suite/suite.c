#include "query/suite/suite.h"

#include <math.h>

#include "query/suite/benchmark.h"
#include "query/suite/choice.h"

#define FALSE_ALARMS_OF_SUITE 0.05

static enum benchmark_presence presence_of(struct pool *pool, const struct query_request *request,
					   const char *name)
{
	vec_each (side, &request->sides)
		if (!figures_count_runs(pool, side, name))
			return side == request->sides.items ? BENCHMARK_ADDED : BENCHMARK_REMOVED;
	return BENCHMARK_COMPARED;
}

/* The mean of what a side printed; NAN if it lacks the benchmark. */
static double printed_cost(struct pool *pool, const struct side_request *side,
			   struct benchmark *benchmark)
{
	double sum = 0, count = 0;

	for (size_t run = 0; run < side->paths.count; run++) {
		figure_vec figures = figures_of(pool, side->profiles[run], benchmark->name);

		vec_each (figure, &figures) {
			benchmark->is_in_time = figure->kind != FIGURE_COUNT;
			sum += figure->cost;
			count++;
		}
	}
	return count > 0 ? sum / count : NAN;
}

static struct suite list_benchmarks(struct pool *pool, const struct query_request *request)
{
	text_vec names = figures_names(pool, request);
	struct suite suite = {0};

	vec_each (name, &names) {
		struct benchmark benchmark = {*name, .presence = presence_of(pool, request, *name)};

		if (benchmark.presence != BENCHMARK_COMPARED) {
			benchmark.old = printed_cost(pool, request->sides.items, &benchmark);
			benchmark.new = printed_cost(pool, vec_last(&request->sides), &benchmark);
		}
		suite.compared += benchmark.presence == BENCHMARK_COMPARED;
		vec_push(pool, &suite.benchmarks, benchmark);
	}
	return suite;
}

/*
 * A machine that switches between two speeds can give all its slow runs to one side, which no test
 * of those runs can tell from a change. This says whether the runs are too few to rule that out.
 */
static bool could_be_by_order(const struct benchmark *benchmark)
{
	double chance = 2.0 * GREATER(benchmark->request->looks, 1);

	for (uint32_t run = 1; run <= benchmark->runs; run++)
		chance *= (double)run / (benchmark->runs + run);
	return chance > FALSE_ALARMS_OF_SUITE;
}

static bool needs_more_runs(const struct benchmark *benchmark, const struct verdict *verdict)
{
	bool has_changed = verdict->outcome == OUTCOME_SLOWER || verdict->outcome == OUTCOME_FASTER;

	if ((has_changed || benchmark->gate.outcome == GATE_TRIPPED) &&
	    could_be_by_order(benchmark))
		return true;
	if (benchmark->request->has_gate)
		return benchmark->gate.is_inconclusive && benchmark->gate.runs_needed;
	return verdict->runs_needed > 0;
}

static struct error *judge_benchmark(struct pool *pool, struct benchmark *benchmark)
{
	SCRATCH_POOL(scratch, pool);
	/* What holds for the recordings is said once, by the query that the answer is about. */
	struct warnings unsaid = {.pool = scratch};
	const struct query_request *request = benchmark->request;
	struct verdict verdict;
	struct query *query;

	TRY(query_open(scratch, request, &unsaid, &query));
	struct judged_table functions =
		judge_table(table_build(query, KEY_DSO | KEY_SYMBOL, false));

	TRY(judge_moves(&functions, request->has_gate || request->needs & NEED_STACKS));
	TRY(verdict_of(&functions, &verdict));
	benchmark->is_in_time = verdict.measure == MEASURE_ELAPSED || query_is_in_time(query);
	benchmark->old = verdict.old;
	benchmark->new = verdict.new;
	benchmark->outcome = verdict.outcome;
	benchmark->runs = LESSER(query->sides[0].run_count, query->sides[verdict.side].run_count);
	for (int side = OLD; side <= NEW && benchmark_is_of_kind(query, FIGURE_REQUEST); side++)
		benchmark->rates[side] =
			NS_PER_SECOND / benchmark_mean_printed_cost(query, side ? verdict.side : 0);
	if (request->has_gate) {
		benchmark->gate = gate_of(&functions, &verdict, request->fail_above);
		benchmark->gate.rows = (id_vec){0};
		benchmark->gate.reason = NULL;
	}
	benchmark->is_in_doubt = needs_more_runs(benchmark, &verdict);
	return NULL;
}

/* A sure gain says more than a benchmark that stayed as it was. */
static bool fares_worse(const struct benchmark *a, const struct benchmark *b)
{
	static const int ranks[] = {[OUTCOME_SAME] = 0,
				    [OUTCOME_FASTER] = 1,
				    [OUTCOME_INCONCLUSIVE] = 2,
				    [OUTCOME_SLOWER] = 3};

	if (a->gate.outcome != b->gate.outcome)
		return a->gate.outcome > b->gate.outcome;
	if (a->outcome != b->outcome)
		return ranks[a->outcome] > ranks[b->outcome];
	return a->outcome == OUTCOME_FASTER ? a->new / a->old < b->new / b->old
					    : a->new / a->old > b->new / b->old;
}

static struct error *open_worst(struct pool *pool, const struct query_request *request,
				struct suite *suite, struct warnings *warnings, struct query **out)
{
	const struct benchmark *worst = NULL;

	vec_each (benchmark, &suite->benchmarks) {
		if (benchmark->presence != BENCHMARK_COMPARED)
			continue;
		struct query_request *own = benchmark_select(pool, request, benchmark->name);

		/* This is Bonferroni's correction: each benchmark is one more look. */
		own->looks = GREATER(request->looks, 1) * (uint32_t)suite->compared;
		benchmark->request = own;
		TRY(judge_benchmark(pool, benchmark));
		if (!worst || fares_worse(benchmark, worst))
			worst = benchmark;
	}
	return query_open(pool, worst ? worst->request : request, warnings, out);
}

static struct error *open_selected(struct pool *pool, const struct query_request *request,
				   struct suite *suite, struct warnings *warnings,
				   struct query **out)
{
	TRY(query_open(pool, request, warnings, out));
	const char *name = vec_last(&(*out)->request->sides)->selection.benchmark;

	if (!name)
		return NULL;
	vec_push(pool, &suite->benchmarks, (struct benchmark){name, .request = request});
	suite->compared = 1;
	return judge_benchmark(pool, suite->benchmarks.items);
}

struct error *suite_open_query(struct pool *pool, const struct query_request *request,
			       struct warnings *warnings, struct query **out)
{
	struct suite suite = {0};

	if (request->sides.count < 2)
		return query_open(pool, request, warnings, out);
	if (benchmark_choice_is_open(request)) {
		suite = list_benchmarks(pool, request);
		TRY(open_worst(pool, request, &suite, warnings, out));
	} else {
		TRY(open_selected(pool, request, &suite, warnings, out));
	}
	if (suite.benchmarks.count)
		(*out)->suite = pool_copy(pool, &suite, sizeof(suite));
	return NULL;
}

size_t suite_count(const struct suite *suite, enum outcome outcome)
{
	size_t count = 0;

	vec_each (benchmark, &suite->benchmarks)
		count += benchmark->presence == BENCHMARK_COMPARED && benchmark->outcome == outcome;
	return count;
}

void suite_widen_gate(const struct suite *suite, struct gate *gate)
{
	vec_each (benchmark, &suite->benchmarks) {
		if (gate->outcome == GATE_TRIPPED || !benchmark->gate.is_inconclusive)
			continue;
		gate->is_inconclusive = true;
		gate->runs_needed = GREATER(gate->runs_needed, benchmark->gate.runs_needed);
	}
	vec_each (benchmark, &suite->benchmarks)
		gate->possible_growth =
			fmax(gate->possible_growth, benchmark->gate.possible_growth);
}
