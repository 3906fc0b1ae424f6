/* The noise model on simulated runs: how often it raises a false alarm, and what it finds. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "query/judge/noise.h"
#include "query/judge/statistics.h"
#include "tests/unit/seeded.h"

enum {
	TRIALS = 200,
	MANY_ROWS = 60,
	MOST_RUNS = 20,
	SAMPLES_A_RUN = 2500,
	PERIOD = 250000,
};

struct scene {
	uint32_t runs; /* a side */
	size_t rows;
	double machine_spread; /* of the speed of a whole run */
	double pair_spread;    /* of a speed that two runs in turn share */
	/* The rows from `first` up to `end` cost `factor` times as much on the new side. */
	size_t first, end;
	double factor;
	enum run_order order;
	double busy_chance; /* that a run is up to 1.8 times slower, as beside a busy neighbour */
};

/* In how many trials each thing was significant. */
struct findings {
	int first_changed_row; /* in the direction of its change */
	int unchanged_row;
	int total_grew, total_fell;
};

static double uniform(uint64_t *state)
{
	return (random_below(state, 1U << 30) + 0.5) / (1U << 30);
}

static double normal(uint64_t *state)
{
	double radius = sqrt(-2 * log(uniform(state)));

	return radius * cos(2 * M_PI * uniform(state));
}

/* Zipf's law: of 60 rows, the first has 21%, the third 7%, and the first 15 have 71%. */
static double share_of(size_t rows, size_t row)
{
	double sum = 0;

	for (size_t other = 0; other < rows; other++)
		sum += 1.0 / (double)(other + 1);
	return 1 / (double)(row + 1) / sum;
}

static bool is_changed(const struct scene *scene, size_t row)
{
	return row >= scene->first && row < scene->end;
}

static void simulate(const struct scene *scene, uint64_t *state, struct weight *weights)
{
	uint32_t columns = 2 * scene->runs;
	double of_pair = 0;

	for (uint32_t column = 0; column < columns; column++) {
		bool is_new = column % 2;

		of_pair = is_new ? of_pair : scene->pair_spread * normal(state);

		double speed = exp(of_pair + scene->machine_spread * normal(state));

		if (scene->busy_chance > 0 && uniform(state) < scene->busy_chance)
			speed *= 1.25 + 0.55 * uniform(state);
		for (size_t row = 0; row < scene->rows; row++) {
			double mean = SAMPLES_A_RUN * share_of(scene->rows, row) * speed *
				      exp(0.03 * normal(state)) *
				      (is_new && is_changed(scene, row) ? scene->factor : 1);
			uint64_t samples =
				(uint64_t)fmax(round(mean + sqrt(mean) * normal(state)), 0);

			weights[row * columns + column] =
				(struct weight){samples, samples * PERIOD};
		}
	}
}

static void judge(const struct scene *scene, const struct weight *weights, struct findings *found)
{
	struct trial_run runs[2][MOST_RUNS];
	struct weight total[2 * MOST_RUNS] = {0};
	uint32_t columns = 2 * scene->runs;
	uint64_t samples = 0;
	bool false_alarm = false;

	for (size_t i = 0; i < scene->rows * columns; i++)
		samples += weights[i].samples;
	for (uint32_t column = 0; column < columns; column++)
		runs[column % 2][column / 2] = (struct trial_run){column, 1, PERIOD};

	struct trial trial = {{{runs[OLD], scene->runs}, {runs[NEW], scene->runs}},
			      scene->order,
			      .follows_speed = true,
			      .looks = 1};
	struct noise noise = noise_fit(pool_create(NULL), trial, weights, scene->rows, columns);
	struct row_set set = {&noise, scene->rows + 1, .samples = (double)samples};

	for (size_t row = 0; row < scene->rows; row++) {
		struct estimate own = noise_test_row(&set, weights + row * columns);

		weights_add(total, weights + row * columns, columns);
		false_alarm |= own.significant && !is_changed(scene, row);
		found->first_changed_row += row == scene->first && is_changed(scene, row) &&
					    own.significant && own.change * (scene->factor - 1) > 0;
	}
	found->unchanged_row += false_alarm;

	struct estimate of_all = noise_test_total(&set, total);

	*(of_all.change > 0 ? &found->total_grew : &found->total_fell) += of_all.significant;
	pool_destroy(noise.pool);
}

static struct findings try_scene(struct scene scene)
{
	struct weight weights[MANY_ROWS * 2 * MOST_RUNS];
	struct findings found = {0};
	uint64_t state = 1;

	for (int trial = 0; trial < TRIALS; trial++) {
		simulate(&scene, &state, weights);
		judge(&scene, weights, &found);
	}
	return found;
}

#define assert_at_most_percent(count, percent) assert_in_range(count, 0, TRIALS *(percent) / 100)
#define assert_at_least_percent(count, percent) \
	assert_in_range(count, TRIALS *(percent) / 100, TRIALS)

static void critical_values_are_those_of_the_tables(UNUSED void **state)
{
	assert_float_equal(student_critical_value(0.05, 0), 1.9600, 1e-4);
	assert_float_equal(student_critical_value(0.05, 4), 2.7764, 1e-4);
	assert_float_equal(student_critical_value(0.01, 9), 3.2498, 1e-4);
}

static void unchanged_runs_rarely_raise_an_alarm(UNUSED void **state)
{
	for (uint32_t runs = 1; runs <= 5; runs += 2) {
		struct findings found =
			try_scene((struct scene){runs, MANY_ROWS, .machine_spread = 0.15});

		assert_at_most_percent(found.unchanged_row, 5);
		assert_at_most_percent(found.total_grew, runs == 1 ? 10 : 5);
	}
}

static void a_row_that_gains_a_twentieth_of_the_total_is_found(UNUSED void **state)
{
	struct scene scene = {3,	  MANY_ROWS, 0.15,
			      .first = 2, .end = 3,  .factor = 1 + 0.05 / share_of(MANY_ROWS, 2)};
	struct findings found = try_scene(scene);

	assert_at_least_percent(found.first_changed_row, 90);
	assert_at_most_percent(found.unchanged_row, 5);
}

static void a_slowdown_of_everything_shows_in_the_total(UNUSED void **state)
{
	struct findings doubled = try_scene(
		(struct scene){1, MANY_ROWS, 0.1, .first = 0, .end = MANY_ROWS, .factor = 2});
	struct findings slight = try_scene(
		(struct scene){5, MANY_ROWS, 0.02, .first = 0, .end = MANY_ROWS, .factor = 1.15});

	assert_at_least_percent(doubled.total_grew, 95);
	assert_at_least_percent(slight.total_grew, 95);
	assert_at_least_percent(doubled.first_changed_row, 80);
}

static void a_slowdown_of_most_is_no_gain_of_the_rest(UNUSED void **state)
{
	struct findings quiet =
		try_scene((struct scene){5, MANY_ROWS, 0.03, .first = 0, .end = 15, .factor = 1.4});
	struct findings noisy =
		try_scene((struct scene){5, MANY_ROWS, 0.1, .first = 0, .end = 15, .factor = 1.4});

	assert_at_least_percent(quiet.total_grew, 95);
	assert_at_least_percent(quiet.first_changed_row, 95);
	assert_at_most_percent(quiet.unchanged_row, 5);
	assert_at_most_percent(noisy.unchanged_row, 10);
}

static void a_gain_of_most_is_no_slowdown_of_the_rest(UNUSED void **state)
{
	struct findings found =
		try_scene((struct scene){5, MANY_ROWS, 0.03, .first = 0, .end = 15, .factor = 0.7});

	assert_at_least_percent(found.total_fell, 95);
	assert_at_most_percent(found.unchanged_row, 5);
}

static void of_two_rows_the_one_that_grew_is_blamed(UNUSED void **state)
{
	for (size_t row = 0; row < 2; row++) {
		struct findings found = try_scene(
			(struct scene){5, 2, 0.05, .first = row, .end = row + 1, .factor = 1.5});

		assert_at_least_percent(found.first_changed_row, 95);
		assert_at_most_percent(found.unchanged_row, 5);
	}
	assert_at_most_percent(
		try_scene((struct scene){3, 2, .machine_spread = 0.15}).unchanged_row, 5);
	assert_at_most_percent(
		try_scene((struct scene){3, 1, .machine_spread = 0.15}).unchanged_row, 5);
}

static void pairs_cancel_a_machine_that_drifts(UNUSED void **state)
{
	struct scene scene = {5,	  MANY_ROWS,	    0.02,	  .pair_spread = 0.3,
			      .first = 0, .end = MANY_ROWS, .factor = 1.2};

	assert_at_most_percent(try_scene(scene).total_grew, 5);
	scene.order = ORDER_IN_TURN;
	assert_at_least_percent(try_scene(scene).total_grew, 90);
}

static void slow_runs_on_both_sides_neither_hide_nor_make_a_slowdown(UNUSED void **state)
{
	struct scene scene = {20, 10, 0.03, .order = ORDER_IN_TURN, .busy_chance = 0.3};
	struct findings found = try_scene(scene);

	assert_at_most_percent(found.total_grew + found.total_fell, 5);
	scene.end = scene.rows;
	scene.factor = 1.15;
	assert_at_least_percent(try_scene(scene).total_grew, 80);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(critical_values_are_those_of_the_tables),
		cmocka_unit_test(unchanged_runs_rarely_raise_an_alarm),
		cmocka_unit_test(a_row_that_gains_a_twentieth_of_the_total_is_found),
		cmocka_unit_test(a_slowdown_of_everything_shows_in_the_total),
		cmocka_unit_test(a_slowdown_of_most_is_no_gain_of_the_rest),
		cmocka_unit_test(a_gain_of_most_is_no_slowdown_of_the_rest),
		cmocka_unit_test(of_two_rows_the_one_that_grew_is_blamed),
		cmocka_unit_test(pairs_cancel_a_machine_that_drifts),
		cmocka_unit_test(slow_runs_on_both_sides_neither_hide_nor_make_a_slowdown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
