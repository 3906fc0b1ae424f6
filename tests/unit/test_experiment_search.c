/* The search for a cause, against simulated projects whose measurements are noisy. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "client/compare/experiment/search.h"

#define TRIES 300
#define MOST_EDITS 128
#define NOISE 0.08
#define MOST_BUILDS 20

struct simulation {
	unsigned short seed[3];
	size_t count, builds;
	double weights[MOST_EDITS];
	double costs[MOST_EDITS];   /* the part of the slowdown that each step or edit adds */
	size_t needs[MOST_EDITS];   /* the edit without which this one cannot be undone */
	bool is_broken[MOST_EDITS]; /* by version */
	bool names_needs;	    /* the errors of a build show which edit is missing */
};

static size_t pick(struct simulation *simulation, size_t count)
{
	return (size_t)(erand48(simulation->seed) * (double)count);
}

static struct simulation simulate(unsigned short seed, size_t count)
{
	struct simulation simulation = {{seed, 27, (unsigned short)(seed * 31)}, .count = count};

	for (size_t i = 0; i < count; i++) {
		simulation.weights[i] = 1;
		simulation.needs[i] = i;
	}
	return simulation;
}

static double normal(struct simulation *simulation)
{
	double radius = sqrt(-2 * log(1 - erand48(simulation->seed)));

	return radius * cos(2 * M_PI * erand48(simulation->seed));
}

/* One build, and as many runs as the search asks for. */
static struct reading measure(struct simulation *simulation, bool is_usable, double recovered,
			      double threshold)
{
	struct reading reading;
	unsigned runs = 0;
	double noise = 0;

	simulation->builds++;
	do {
		noise += NOISE * normal(simulation);
		runs++;
		reading = (struct reading){is_usable, recovered + noise / runs, NOISE / sqrt(runs)};
	} while (reading_needs_more_runs(reading, threshold, runs));
	return reading;
}

static bool must_stop(void *context)
{
	return ((struct simulation *)context)->builds >= MOST_BUILDS;
}

static struct reading read_version(void *context, size_t version, double threshold)
{
	struct simulation *simulation = context;
	double recovered = 0;

	assert_in_range(version, 1, simulation->count - 1);
	for (size_t step = version; step < simulation->count; step++)
		recovered += simulation->costs[step];
	return measure(simulation, !simulation->is_broken[version], recovered, threshold);
}

static struct chain_span bisect(struct simulation *simulation)
{
	return search_chain(&(struct version_chain){simulation->count, simulation->weights, 1,
						    read_version, must_stop, simulation});
}

static struct reading read_subset(void *context, bool *subset, const bool *within, double threshold)
{
	struct simulation *simulation = context;
	double recovered = 0;
	bool builds = true;

	for (size_t i = 0; within && simulation->names_needs && i < simulation->count; i++)
		subset[simulation->needs[i]] |= subset[i] && within[simulation->needs[i]];
	for (size_t i = 0; i < simulation->count; i++) {
		recovered += subset[i] ? simulation->costs[i] : 0;
		builds &= !subset[i] || subset[simulation->needs[i]];
	}
	return measure(simulation, builds, recovered, threshold);
}

static struct narrowing narrow(struct simulation *simulation)
{
	struct narrowing narrowing = {.count = simulation->count,
				      .weights = simulation->weights,
				      .undone = memset(memory_get(MOST_EDITS), true, MOST_EDITS),
				      .recovered = 1,
				      .read = read_subset,
				      .must_stop = must_stop,
				      .context = simulation};

	search_narrow(&narrowing);
	assert_in_range(simulation->builds, 0, MOST_BUILDS);
	return narrowing;
}

static void a_bisection_finds_the_step_in_the_fewest_builds(UNUSED void **state)
{
	for (unsigned short seed = 0; seed < TRIES; seed++) {
		struct simulation simulation = simulate(seed, 128);
		size_t guilty = pick(&simulation, simulation.count);

		simulation.costs[guilty] = 1;
		struct chain_span span = bisect(&simulation);

		assert_int_equal(span.fast, guilty);
		assert_int_equal(span.slow, guilty + 1);
		assert_int_equal(simulation.builds, 7);
	}
}

static void a_bisection_goes_round_versions_that_do_not_build(UNUSED void **state)
{
	size_t exact = 0;

	for (unsigned short seed = 0; seed < TRIES; seed++) {
		struct simulation simulation = simulate(seed, 100);
		size_t guilty = pick(&simulation, simulation.count), broken = pick(&simulation, 85);

		simulation.costs[guilty] = 1;
		memset(simulation.is_broken + broken, true, 15);
		struct chain_span span = bisect(&simulation);

		assert_in_range(guilty, span.fast, span.slow - 1);
		exact += span.slow == span.fast + 1;
	}
	/* The guilty step lies among the broken versions in 16 of 100. */
	assert_in_range(exact, TRIES * 75 / 100, TRIES * 90 / 100);
}

static void a_bisection_finds_one_of_two_steps_and_its_part(UNUSED void **state)
{
	for (unsigned short seed = 0; seed < TRIES; seed++) {
		struct simulation simulation = simulate(seed, 64);

		simulation.costs[pick(&simulation, 32)] = 0.5;
		simulation.costs[32 + pick(&simulation, 32)] = 0.5;
		struct chain_span span = bisect(&simulation);

		assert_true(simulation.costs[span.fast] > 0);
		assert_true(fabs(span.recovered - 0.5) < 5 * NOISE);
	}
}

static void narrowing_finds_the_edit_and_a_good_prior_saves_builds(UNUSED void **state)
{
	for (unsigned short seed = 0; seed < TRIES; seed++) {
		struct simulation simulation = simulate(seed, 100);
		size_t guilty = pick(&simulation, simulation.count);
		bool is_suspected = seed % 2;

		simulation.costs[guilty] = 1;
		simulation.weights[is_suspected ? guilty : (guilty + 1) % 100] = 200;
		struct narrowing found = narrow(&simulation);

		assert_true(found.undone[guilty] && found.is_minimal);
		assert_int_equal(set_size(found.undone, found.count), 1);
		assert_in_range(simulation.builds, 1, is_suspected ? 1 : 10);
	}
}

static void narrowing_keeps_edits_that_need_each_other(UNUSED void **state)
{
	for (unsigned short seed = 0; seed < TRIES; seed++) {
		struct simulation simulation = simulate(seed, 12);
		size_t guilty = pick(&simulation, 12),
		       partner = (guilty + 1 + pick(&simulation, 11)) % 12;

		simulation.costs[guilty] = 1;
		simulation.needs[guilty] = partner;
		simulation.names_needs = seed % 2;
		struct narrowing found = narrow(&simulation);

		assert_true(found.undone[guilty] && found.undone[partner] && found.is_minimal);
		assert_int_equal(set_size(found.undone, found.count), 2);
	}
}

static void narrowing_finds_one_of_two_causes(UNUSED void **state)
{
	size_t right = 0;

	for (unsigned short seed = 0; seed < TRIES; seed++) {
		struct simulation simulation = simulate(seed, 40);
		size_t first = pick(&simulation, 20), second = 20 + pick(&simulation, 20);

		simulation.costs[first] = simulation.costs[second] = 0.5;
		struct narrowing found = narrow(&simulation);

		right += set_size(found.undone, found.count) == 1 &&
			 (found.undone[first] || found.undone[second]);
	}
	/* Noise now and then passes for half a cause. The confirmation is there for that. */
	assert_in_range(right, TRIES * 90 / 100, TRIES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_bisection_finds_the_step_in_the_fewest_builds),
		cmocka_unit_test(a_bisection_goes_round_versions_that_do_not_build),
		cmocka_unit_test(a_bisection_finds_one_of_two_steps_and_its_part),
		cmocka_unit_test(narrowing_finds_the_edit_and_a_good_prior_saves_builds),
		cmocka_unit_test(narrowing_keeps_edits_that_need_each_other),
		cmocka_unit_test(narrowing_finds_one_of_two_causes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
