/*
 * The noise of a trial, as its functions show it: how fast each run was, and how much a row varies
 * apart from that. docs/verdict.md has the method. `weights` has one for each run of the query.
 */
#pragma once

#include "base/pool.h"
#include "query/judge/trial.h"

/* Student's t passes a ceiling upwards half as often as this. */
#define CEILING_CHANCE 0.1

/* What to make of the factor that the rows share. */
enum scale_cause {
	SCALE_OF_MACHINE, /* it is cancelled */
	SCALE_IN_DOUBT,	  /* a change must show both with it and without it */
	SCALE_OF_PROGRAM, /* it is part of each row's change */
};

struct noise {
	struct pool *pool;
	struct trial trial;
	double *speeds[2]; /* by run: its slowness against the mean of its side */
	double *log_speeds[2];
	double scale; /* new over old */
	enum scale_cause scale_cause;
	double machine_log_scale; /* the logarithm of `scale`; 0 if that is the program's */
	double burst; /* the cost that may strike any row of a lone run, as a standard deviation */
	double scale_variance;		      /* of its logarithm, as the rows disagree about it */
	double machine_error, machine_margin; /* of its logarithm, as the runs differ in speed */
	double spread;		/* of a row beyond sampling, as a fraction of its cost */
	double residual_factor; /* a run's speed absorbs part of each row's noise */
	double ceiling_errors;	/* how many standard errors above a row's change its ceiling is */
	/* Above 0 if costs were measured, not sampled: a standard error that no change gets below.
	 */
	double least_error;
	uint32_t model_degrees; /* how many runs the model of a row's variance is worth */
};

/* `rows` has `stride` weights for each of the `count` functions. */
struct noise noise_fit(struct pool *pool, struct trial trial, const struct weight *rows,
		       size_t count, size_t stride);

/*
 * For waits, which have no sampling error and do not follow the machine's speed. `elapsed` is the
 * length of an old run, in the unit of the costs.
 */
struct noise noise_of_measurements(struct pool *pool, struct trial trial, double elapsed);

/* The same noise, whose tests allocate from another pool. */
const struct noise *noise_fork(struct pool *pool, const struct noise *frozen);

static inline bool noise_is_of_measurements(const struct noise *noise)
{
	return noise->least_error > 0;
}

struct estimate {
	double change;	/* of the mean cost of a run, less what the machine's speed accounts for */
	double margin;	/* a greater change is significant */
	double error;	/* the standard error */
	double ceiling; /* a greater change is ruled out, 19 times in 20 */
	bool significant;
};

/* The degrees of freedom of a row's variance; 0 if it is the model's alone. */
uint32_t noise_degrees(const struct noise *noise);
/* Whether a row has samples enough to be significant in any family. */
bool noise_can_tell(const struct weight *weights, uint32_t run_count);

enum {
	THRESHOLD_STEPS = 48
};

/* Rows that are tested together, and share one rate of false alarms. */
struct row_set {
	const struct noise *noise;
	size_t comparisons;
	double samples; /* of all its rows */
	/* On first use: how many standard errors make a change significant, by the size of the row.
	 */
	double critical[THRESHOLD_STEPS];
};

struct estimate noise_test_row(struct row_set *set, const struct weight *weights);
/* For the sum of many rows. Its change as measured is tested too, since all may have grown. */
struct estimate noise_test_total(struct row_set *set, const struct weight *weights);
/* Only that test of the change as measured. */
struct estimate noise_test_measured(const struct noise *noise, const struct weight *weights);
/* The standard error of the change as measured, by sampling alone. */
double noise_sampling_error(const struct noise *noise, const struct weight *weights);
/* The growth of this row that would be significant four times in five. */
double noise_detectable(struct row_set *set, const struct weight *weights);
/* Likewise for a total whose rows all grow alike. */
double noise_detectable_in_total(const struct noise *noise, const struct weight *weights);
