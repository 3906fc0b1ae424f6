/*
 * Chooses which experiment to make next. It knows nothing of git, builds or runs, so that it can be
 * tested against a simulation.
 */
#pragma once

#include "client/base/memory.h"

/* What one version of the project showed. */
struct reading {
	bool is_usable;	  /* it built and ran, and did the work */
	double recovered; /* the part of the slowdown that it lacks */
	double error;
};

/* A row of versions, from a fast one to a slow one. Step `i` leads from version `i` to the next. */
struct version_chain {
	size_t steps;
	const double *weights; /* how likely each step is to be the cause; above 0 */
	double recovered;      /* by the first version; the last recovers nothing */
	/* It should run often enough to tell on which side of `threshold` the version lies. */
	struct reading (*read)(void *context, size_t version, double threshold);
	bool (*must_stop)(void *context);
	void *context;
};

/* Two versions, between which most of the slowdown came. Any between them could not be used. */
struct chain_span {
	size_t fast, slow;
	double recovered; /* by going from the slow one to the fast one */
};

struct chain_span search_chain(const struct version_chain *chain);

/* A set of edits whose undoing recovers some of the slowdown. */
struct narrowing {
	size_t count;
	const double *weights; /* how likely each edit is to be the cause */
	bool *undone;
	double recovered;
	bool is_minimal; /* each edit of the set was shown to be needed */
	/*
	 * Undoes `subset`. To make it build, this may add edits of `within` to the subset. If
	 * `within` is NULL, it may not.
	 */
	struct reading (*read)(void *context, bool *subset, const bool *within, double threshold);
	bool (*must_stop)(void *context);
	void *context;
};

/* Shrinks `undone` to one cause, and updates `recovered`. Of several causes, it finds one. */
void search_narrow(struct narrowing *narrowing);

size_t set_size(const bool *set, size_t count);
bool *set_copy(const bool *set, size_t count);
/* The first of its edits that has the greatest weight. The set must not be empty. */
size_t set_heaviest(const bool *set, const double *weights, size_t count);
/* Whether a reading is above the threshold, and cannot be noise. */
bool reading_passes(struct reading reading, double threshold);
/* Whether one more run should be added to so many. */
bool reading_needs_more_runs(struct reading reading, double threshold, unsigned runs);
