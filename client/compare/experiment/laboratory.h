/* Builds and runs versions of the project, and has the daemon place them between the two sides. */
#pragma once

#include "client/compare/experiment/search.h"
#include "client/compare/trials.h"

/* What is to be explained. */
struct slowdown {
	const cJSON *params;   /* of the query that found it, with its sides */
	const char *benchmark; /* NULL for the whole command */
	const char *measure;
	double old, new;
	const cJSON *causes; /* the likely ones */
};

/* A tree for experiments, and the version that it holds. */
struct bench {
	const char *role;
	struct contender contender;
	const struct experiment *held;
};

struct laboratory {
	struct project *project;
	struct trials *trials;
	const struct slowdown *slowdown;
	unsigned builds, most_builds, recordings;
	struct bench benches[2];
	struct experiment **experiments;
	size_t experiment_count;
};

/* One version that was tried. */
struct experiment {
	const char *title; /* such as "without src/plan.c:212" */
	struct snapshot snapshot;
	const struct slowdown *slowdown; /* that `reading` is of */
	struct reading reading;
	unsigned runs;
	/* NULL, or why it is of no use: see experiment_outcome_text(). */
	const char *failure;
	const char *errors; /* the last that a failed build or run printed */
	bool is_confirmed;
	/* The functions whose cost differs from the new side's have the same code, placed
	 * otherwise. */
	bool has_only_moved;
};

/* Whether Ctrl-C came, or only the builds that a confirmation needs are left. */
bool laboratory_must_stop(const struct laboratory *laboratory);
/* Runs it until it is clear on which side of `threshold` it lies. No version is built twice. */
struct experiment *laboratory_try(struct laboratory *laboratory, const struct snapshot *snapshot,
				  const char *title, double threshold);
/*
 * Runs it afresh, in turn with `slow`, or for NULL with the new side. It is confirmed if the
 * verdict is that `slow` is slower, by at least `threshold` of the slowdown. Its reading is then
 * the fresh one.
 */
struct experiment *laboratory_confirm(struct laboratory *laboratory,
				      const struct snapshot *snapshot, const char *title,
				      const struct snapshot *slow, double threshold);
/* Whether the gain of a confirmed version goes when all functions of both builds are aligned alike.
 */
bool laboratory_blames_layout(struct laboratory *laboratory, const struct experiment *confirmed);
/* What it showed, as a clause: "it does not build". */
const char *experiment_outcome_text(const struct experiment *experiment);
