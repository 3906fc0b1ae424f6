/* Learns the noise of a trial from its functions. */
#include <math.h>

#include "base/job.h"
#include "query/judge/row_costs.h"
#include "query/judge/statistics.h"

/* No row's vote on a speed is trusted beyond this, so that one large function cannot decide it. */
#define SPREAD_OF_VOTE 0.05
/* Limits of the spread of a row. One run a side shows it only by how the rows scatter. */
#define LEAST_SPREAD 0.02
#define LEAST_SPREAD_OF_LONE_RUN 0.1
#define MOST_SPREAD_OF_LONE_RUN 0.25
/*
 * Interrupts and page faults come in bursts of some milliseconds, which a lone run cannot tell from
 * a change. They are taken as this share of it, or this many nanoseconds or cycles if that is less.
 */
#define BURST_SHARE 0.015
#define BURST_PERIOD 1e7
/* Runs show how much a wait varies. Before them, it is taken to vary by this fraction of itself. */
#define SPREAD_OF_WAIT 0.1
#define SPREAD_OF_LONE_WAIT 0.2
/* Any run may meet a stray wait, of this fraction of its length and at least this many nanoseconds.
 */
#define STRAY_WAIT 0.003
#define STRAY_WAIT_OF_LONE_RUN 0.02
#define LEAST_STRAY_WAIT 5e5
/* The median of the square of a standard normal value. */
#define MEDIAN_SQUARE 0.455
/* A row whose variance is this many times the model's says no more about the other rows. */
#define OUTLYING_VARIANCE 9.0

/* Below these chances, the machine is an unlikely cause of the scale, or none at all. */
#define CHANCE_TO_DOUBT_MACHINE 0.1
#define CHANCE_TO_CLEAR_MACHINE 0.005
/* Rows that did not follow the scale, by this many standard errors, cast doubt on it... */
#define DISSENT_ERRORS 2.5
/* ...if they have this share of the cost without the largest of them. */
#define DISSENT_SHARE 0.1

enum {
	FEWEST_VOTING_SAMPLES = 5, /* in the mean run */
	FEWEST_VOTERS_FOR_MAJORITY = 4,
	MOST_MODEL_DEGREES = 12,
	SPREAD_STEPS = 4,
};

struct fit {
	struct noise *noise;
	struct pool *scratch;
	VEC(const struct weight *) rows; /* those with samples enough to vote on some side */
	vote_vec votes;
	double voters,
		witnesses; /* the effective numbers of rows, for the scale and for the noise */
};

static double mean_samples(const struct row_costs *row, int side)
{
	return (double)row->samples[side] / row->noise->trial.sides[side].count;
}

static void add_vote(struct fit *fit, double ratio, double samples)
{
	if (samples >= FEWEST_VOTING_SAMPLES)
		vec_push(fit->scratch, &fit->votes,
			 (struct vote){log(ratio), 1 / (1 / samples + pow(SPREAD_OF_VOTE, 2))});
}

static void fit_speeds(struct fit *fit, int side)
{
	const struct trial_side *own = &fit->noise->trial.sides[side];
	struct row_costs *rows = pool_new_array(fit->scratch, struct row_costs, fit->rows.count);
	double *speeds = fit->noise->speeds[side], sum = 0;

	for (size_t i = 0; i < fit->rows.count; i++)
		rows[i] = row_costs_of(fit->noise, fit->rows.items[i]);
	for (uint32_t run = 0; run < own->count; run++) {
		job_poll();
		fit->votes.count = 0;
		for (const struct row_costs *row = rows; row < rows + fit->rows.count; row++) {
			double cost = trial_cost(&own->runs[run], row->weights);

			if (cost > 0)
				add_vote(fit, cost / row->means[side], mean_samples(row, side));
		}
		speeds[run] = exp(votes_robust_mean(&fit->votes));
		sum += speeds[run];
	}
	for (uint32_t run = 0; run < own->count; run++) {
		speeds[run] *= own->count / sum;
		fit->noise->log_speeds[side][run] = log(speeds[run]);
	}
}

/* How many votes of equal weight would say as much. */
static double count_voters(const vote_vec *votes)
{
	double squares = 0;

	vec_each (vote, votes)
		squares += pow(vote->weight, 2);
	return squares > 0 ? pow(votes_weight(votes), 2) / squares : 0;
}

/* A row that only one side has says nothing of the scale, but does of speeds and of noise. */
static double count_witnesses(struct fit *fit)
{
	fit->votes.count = 0;
	vec_each (weights, &fit->rows) {
		struct row_costs row = row_costs_of(fit->noise, *weights);

		add_vote(fit, 1, (mean_samples(&row, OLD) + mean_samples(&row, NEW)) / 2);
	}
	return count_voters(&fit->votes);
}

static void vote_on_scale(struct fit *fit)
{

	fit->votes.count = 0;
	vec_each (weights, &fit->rows) {
		struct row_costs row = row_costs_of(fit->noise, *weights);

		/* The harmonic mean treats the sides alike, and is small if either is. */
		if (row.means[OLD] > 0 && row.means[NEW] > 0)
			add_vote(fit, row.means[NEW] / row.means[OLD],
				 2 / (1 / mean_samples(&row, OLD) + 1 / mean_samples(&row, NEW)));
	}
	fit->voters = count_voters(&fit->votes);
}

static bool has_majority(const struct fit *fit)
{
	return fit->voters >= FEWEST_VOTERS_FOR_MAJORITY;
}

/* Without a majority, the scale is only as much as nearly all rows have in common. */
static double elect_scale(struct fit *fit)
{
	if (has_majority(fit))
		return exp(votes_robust_mean(&fit->votes));
	return exp(
		fmin(fmax(votes_quantile(&fit->votes, 0.1), 0), votes_quantile(&fit->votes, 0.9)));
}

static void fit_spread_by_runs(struct fit *fit)
{
	struct noise *noise = fit->noise;

	noise->spread = SPREAD_OF_VOTE;
	for (int step = 0; step < SPREAD_STEPS; step++) {
		double sum = 0, weight = 0;

		job_poll();
		vec_each (weights, &fit->rows) {
			struct row_costs row = row_costs_fitted(noise, *weights);
			double sampling = row_sampling_variance(&row);
			double part = row_proportional_variance(&row);
			double expected = sampling + pow(noise->spread, 2) * part;
			double own = fmin(row_own_variance(&row), OUTLYING_VARIANCE * expected);

			sum += (own - sampling) * part / pow(expected, 2);
			weight += pow(part / expected, 2);
		}
		noise->spread = sqrt(fmax(weight > 0 ? sum / weight : 0, pow(LEAST_SPREAD, 2)));
	}
	noise->model_degrees = (uint32_t)fmin(
		fmax(fit->witnesses - 1, 0) * trial_degrees(&noise->trial), MOST_MODEL_DEGREES);
}

/* Each row votes for the spread that would make its own change an ordinary one. */
static void fit_spread_by_scatter(struct fit *fit)
{
	struct noise *noise = fit->noise;
	vote_vec votes = {0};

	vec_each (weights, &fit->rows) {
		struct row_costs row = row_costs_fitted(noise, *weights);
		double sampling = row_sampling_variance(&row);
		double part = row_proportional_variance(&row);
		double square = pow(row.means[NEW] - row.means[OLD], 2) / MEDIAN_SQUARE;

		if (has_majority(fit) && row.means[OLD] > 0 && row.means[NEW] > 0)
			vec_push(fit->scratch, &votes,
				 (struct vote){
					 sqrt(fmax(square - sampling, 0) / part),
					 1 / (sampling / part + pow(LEAST_SPREAD_OF_LONE_RUN, 2))});
	}
	noise->spread =
		fmin(fmax(votes_quantile(&votes, 0.5),
			  noise->trial.follows_speed ? LEAST_SPREAD_OF_LONE_RUN : LEAST_SPREAD),
		     MOST_SPREAD_OF_LONE_RUN);
}

static void fit_scale_variance(struct fit *fit)
{
	struct noise *noise = fit->noise;
	double precision = 0;

	vec_each (weights, &fit->rows) {
		struct row_costs row = row_costs_fitted(noise, *weights);

		if (row.means[OLD] > 0 && row.means[NEW] > 0)
			precision += row.means[OLD] * row.means[NEW] / row_variance(&row);
	}
	noise->scale_variance = fit->voters / (fit->voters - 1) / precision;
}

/* When most of a program changes alike, the rest seems to have changed the other way. */
static bool has_dissent(const struct fit *fit)
{
	double all = 0, dissent = 0, largest = 0;

	vec_each (weights, &fit->rows) {
		struct row_costs row = row_costs_fitted(fit->noise, *weights);
		double against =
			(row.means[OLD] - row.means[NEW]) * (fit->noise->scale > 1 ? 1 : -1);
		double cost = fmin(row.means[OLD], row.means[NEW]);

		all += cost;
		if (against > DISSENT_ERRORS * sqrt(row_variance(&row))) {
			dissent += cost;
			largest = fmax(largest, cost);
		}
	}
	return dissent - largest > DISSENT_SHARE * all;
}

static void find_cause_of_scale(struct fit *fit)
{
	struct noise *noise = fit->noise;
	struct log_ratio ratio =
		trial_log_ratio(&noise->trial, noise->speeds, noise->scale_variance);
	double clearing = CHANCE_TO_CLEAR_MACHINE / noise->trial.looks;

	ratio.value = log(noise->scale);
	noise->machine_error = ratio.error;
	noise->machine_margin = ratio.error * student_critical_value(clearing, ratio.degrees);
	if (log_ratio_chance(ratio) < clearing)
		noise->scale_cause = SCALE_OF_PROGRAM;
	else if (log_ratio_chance(ratio) < CHANCE_TO_DOUBT_MACHINE || has_dissent(fit))
		noise->scale_cause = SCALE_IN_DOUBT;
	if (noise->scale_cause != SCALE_OF_PROGRAM)
		noise->machine_log_scale = ratio.value;
}

static struct noise even_noise(struct pool *pool, struct trial trial)
{
	struct noise noise = {pool, trial, .scale = 1, .residual_factor = 1};

	for (int side = OLD; side <= NEW; side++) {
		noise.speeds[side] = pool_new_array(pool, double, trial.sides[side].count);
		noise.log_speeds[side] = pool_new_array(pool, double, trial.sides[side].count);
		for (uint32_t run = 0; run < trial.sides[side].count; run++)
			noise.speeds[side][run] = 1;
	}
	return noise;
}

struct noise noise_of_measurements(struct pool *pool, struct trial trial, double elapsed)
{
	struct noise noise = even_noise(pool, trial);
	bool has_runs = trial_degrees(&trial) > 0;

	noise.spread = has_runs ? SPREAD_OF_WAIT : SPREAD_OF_LONE_WAIT;
	noise.least_error =
		fmax(elapsed * (has_runs ? STRAY_WAIT : STRAY_WAIT_OF_LONE_RUN),
		     (trial.is_of_waits ? LEAST_STRAY_WAIT : 1) / trial.sides[OLD].runs->work);
	noise.model_degrees = 1;
	noise.ceiling_errors = student_critical_value(CEILING_CHANCE, noise_degrees(&noise));
	return noise;
}

struct noise noise_fit(struct pool *pool, struct trial trial, const struct weight *rows,
		       size_t count, size_t stride)
{
	SCRATCH_POOL(scratch, pool);
	struct noise noise = even_noise(pool, trial);
	struct fit fit = {.noise = &noise, .scratch = scratch};
	double totals[2] = {0};

	for (size_t i = 0; i < count; i++) {
		struct row_costs row = row_costs_of(&noise, rows + i * stride);

		job_poll_at(i);
		totals[OLD] += row.means[OLD];
		totals[NEW] += row.means[NEW];
		if (fmax(mean_samples(&row, OLD), mean_samples(&row, NEW)) >= FEWEST_VOTING_SAMPLES)
			vec_push(scratch, &fit.rows, row.weights);
	}
	fit.witnesses = count_witnesses(&fit);
	vote_on_scale(&fit);

	/* A lone row cannot be told from the machine, whose noise then stays in it. */
	bool can_cancel = fit.voters >= 1.5;

	for (int side = OLD; side <= NEW; side++)
		if (can_cancel && trial.sides[side].count > 1)
			fit_speeds(&fit, side);
	if (can_cancel) {
		vote_on_scale(&fit);
		noise.scale = elect_scale(&fit);
		noise.residual_factor =
			fmax(fit.witnesses, fit.voters) / (fmax(fit.witnesses, fit.voters) - 1);
	}
	if (trial_degrees(&trial))
		fit_spread_by_runs(&fit);
	else
		fit_spread_by_scatter(&fit);
	if (can_cancel)
		fit_scale_variance(&fit);
	find_cause_of_scale(&fit);
	if (!trial_degrees(&trial) && trial.follows_speed && trial.has_kernel_samples)
		noise.burst = fmin(BURST_SHARE * sqrt(totals[OLD] * totals[NEW]),
				   BURST_PERIOD / sqrt(trial.sides[OLD].runs->work *
						       trial.sides[NEW].runs->work)) /
			      sqrt(noise.scale);
	noise.ceiling_errors = student_critical_value(CEILING_CHANCE, noise_degrees(&noise));
	return noise;
}
