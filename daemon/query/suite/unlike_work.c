#include "query/suite/unlike_work.h"

#include <math.h>

#include "query/judge/conditions.h"
#include "query/memo.h"
#include "query/suite/benchmark.h"
#include "query/suite/choice.h"
#include "query/suite/suite.h"

/* The chance that one of the printed figures seems to have changed, though none did. */
#define FALSE_ALARMS 0.01
/* Runs that are bound by a clock differ in their samples by less than this fraction. */
#define EQUAL_COST 0.03

#define HOW_TO_READ "Give --cost or --rate to 'perfq compare', so that it reads the figure"

enum {
	MOST_SIGHTINGS_TESTED = 256
};

/* How the functions that run a timed loop begin. */
static const struct {
	const char *prefix, *harness;
} timed_loops[] = {
	{"benchmark::internal::BenchmarkRunner", "Google Benchmark"},
	{"benchmark::internal::BenchmarkInstance::Run", "Google Benchmark"},
	{"Catch::Benchmark::", "Catch2's benchmarks"},
	{"ankerl::nanobench::", "nanobench"},
	{"celero::", "Celero"},
	{"folly::runBenchmarks", "folly's benchmarks"},
	{"testing.(*B).", "Go's benchmarks"},
	{"criterion::", "criterion"},
	{"divan::", "divan"},
	{"test::bench::", "Rust's benchmarks"},
	{"org.openjdk.jmh.", "JMH"},
	{"BenchmarkFixture.", "pytest-benchmark"},
};

static struct error *seek_harness(UNUSED struct pool *pool, void *context, const void **out)
{
	const struct query *query = context;

	for (uint32_t id = 0; !*out && id < query->pairs.functions.count; id++) {
		const char *name = pairs_last_function(query, id)->entry->name;

		for (size_t i = 0; name && i < COUNT_OF(timed_loops); i++)
			if (*name == *timed_loops[i].prefix &&
			    starts_with(name, timed_loops[i].prefix))
				*out = timed_loops[i].harness;
	}
	return NULL;
}

static const char *find_harness(const struct query *query)
{
	struct memo_key key = memo_key_on(query->pool, query->pairing);

	return memo_value(memo_require(query->pool, &key, seek_harness, (void *)query));
}

static bool have_equal_costs(const struct query *query, uint32_t side)
{
	double usual = measure_mean(query, 0, MEASURE_CPU);

	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++)
		if ((run->side == 0 || run->side == side) &&
		    fabs(measure_of_run(run, MEASURE_CPU) - usual) > EQUAL_COST * usual)
			return false;
	return true;
}

/* The mean of a run's figures that one pattern reads, or 0. *last becomes the last of them. */
static double mean_sighted(const sighting_vec *sightings, const struct sighting *like,
			   const struct sighting **last)
{
	double sum = 0, count = 0;

	vec_each (sighting, sightings) {
		if (sighting->is_rate != like->is_rate ||
		    !same_text(sighting->pattern, like->pattern))
			continue;
		sum += sighting->value;
		count++;
		*last = sighting;
	}
	return count > 0 ? sum / count : 0;
}

struct printed_change {
	struct log_ratio ratio; /* as of a cost, so that a rate's is turned over */
	const struct sighting *last[2];
};

/* False unless every run printed the figure. */
static bool compare_sighted(struct pool *pool, const struct trial *trial,
			    const sighting_vec *by_run, const struct sighting *like,
			    struct printed_change *out)
{
	double *values[2];

	for (int side = OLD; side <= NEW; side++) {
		values[side] = pool_new_array(pool, double, trial->sides[side].count);
		for (uint32_t run = 0; run < trial->sides[side].count; run++) {
			values[side][run] =
				mean_sighted(&by_run[trial->sides[side].runs[run].column], like,
					     &out->last[side]);
			if (values[side][run] <= 0)
				return false;
		}
	}
	out->ratio = trial_log_ratio(trial, values, 0);
	out->ratio.value *= like->is_rate ? -1 : 1;
	return true;
}

/* A gain that the samples show too needs no explaining, and neither does a loss of their size. */
static bool is_accounted_for(const struct verdict *verdict, double log_ratio)
{
	return log_ratio < 0 ? verdict->outcome == OUTCOME_FASTER
			     : log(verdict->new / verdict->old) > log_ratio / 2;
}

static struct printed_change greatest_printed_change(const struct query *query,
						     const struct verdict *verdict, double limit)
{
	const struct trial *trial = &judge_noise(query, verdict->side)->trial;
	sighting_vec *by_run = pool_new_array(query->pool, sighting_vec, query->run_count);
	struct printed_change greatest = {0}, change = {0};

	for (uint32_t run = 0; run < query->run_count; run++) {
		by_run[run] = sightings_of(query->pool, query->runs[run].profile);
		by_run[run].count = LESSER(by_run[run].count, MOST_SIGHTINGS_TESTED);
	}
	bool seems_timed = conditions_equally_long(query, verdict->side) ||
			   (judge_has_runs(query) && have_equal_costs(query, verdict->side));

	vec_each (like, by_run) {
		if (!compare_sighted(query->pool, trial, by_run, like, &change) ||
		    fabs(change.ratio.value) <=
			    fmax(log1p(limit / 100), fabs(greatest.ratio.value)) ||
		    is_accounted_for(verdict, change.ratio.value))
			continue;
		/* More runs of a timed program would not be made, as its samples agree at once. */
		if (log_ratio_chance(change.ratio) <
		    (seems_timed ? CEILING_CHANCE : FALSE_ALARMS / trial->looks) /
			    (double)by_run->count)
			greatest = change;
	}
	return greatest;
}

static struct unlike_work of_printed_change(struct pool *pool, struct printed_change change)
{
	return (struct unlike_work){
		pool_printf(pool, "the program printed \"%s\", and then \"%s\"",
			    change.last[OLD]->line, change.last[NEW]->line),
		pool_printf(pool,
			    "If it runs for a set time, its samples cannot show that change. "
			    "'perfq compare' judges by that figure with --%s '%s'",
			    change.last[NEW]->is_rate ? "rate" : "cost",
			    change.last[NEW]->pattern)};
}

struct unlike_work unlike_work_find(const struct query *query, const struct verdict *verdict,
				    double limit)
{
	bool is_load = benchmark_is_of_kind(query, FIGURE_LOAD);

	if (!is_load && !benchmark_choice_is_open(query->request))
		return (struct unlike_work){0};
	if (!is_load && figures_names(query->pool, query->request).count)
		return (struct unlike_work){
			"the sides have no benchmark in common",
			"--old-benchmark and --new-benchmark pair two of them."};
	struct printed_change printed = greatest_printed_change(query, verdict, limit);

	if (printed.last[NEW])
		return of_printed_change(query->pool, printed);
	if (is_load && conditions_equally_long(query, verdict->side))
		return (struct unlike_work){
			"the load runs for a set time, and its rate was not read",
			HOW_TO_READ " that the load prints."};
	const char *harness = is_load ? NULL : find_harness(query);

	if (!harness)
		return (struct unlike_work){0};
	return (struct unlike_work){
		pool_printf(query->pool, "the program uses %s, which may run for a set time",
			    harness),
		HOW_TO_READ " of each benchmark; or --work 1, if the iterations are fixed."};
}
