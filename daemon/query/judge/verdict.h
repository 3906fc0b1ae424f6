/* The answer to "is it slower?". */
#pragma once

#include "query/judge/elapsed.h"
#include "query/judge/guessed_names.h"
#include "query/judge/measure.h"
#include "query/judge/memory.h"
#include "query/table.h"

/* A table whose rows are judged as one family. */
struct judged_table {
	const struct table *table;
	struct family family;
	const double *moved;	  /* see moved_find() */
	const struct weight *sum; /* of the rows' own costs: the total of what passes the filters */
};

struct judged_table judge_table(const struct table *table);
/* The same table, for a fork of its query. */
struct judged_table judged_table_fork(struct query *query, const struct judged_table *frozen);
/* Fills in `moved`, which a verdict and a gate need. `needs_callers` is as for moved_find(). */
struct error *judge_moves(struct judged_table *judged, bool needs_callers);

/* A row's change, less the cost that only moved to it. */
struct estimate judged_row_rest(const struct judged_table *judged, size_t row, uint32_t side);
/* Whether a row grew significantly, but only by cost that moved to it. */
bool judged_row_moved(const struct judged_table *judged, size_t row, uint32_t side);

/* The worse come later. */
enum outcome {
	OUTCOME_FASTER,
	OUTCOME_SAME,
	OUTCOME_INCONCLUSIVE,
	OUTCOME_SLOWER,
};

struct verdict {
	enum outcome outcome;
	uint32_t side; /* the later side that fares worst; all else is about that one */
	const struct verdict *by_side; /* the verdict on each later side, from index 1 */

	/* What the outcome speaks of, and its mean run on each side. */
	enum measure measure;
	double old, new;
	double error;	   /* the standard error of verdict_change() */
	bool is_corrected; /* `new` is not as measured, but `old` plus `change` */
	/* Why more runs would not settle it, as a clause that can follow "but". Otherwise NULL. */
	const char *doubt;
	/* A sentence that says why the totals seem to be of unlike work. Otherwise NULL. */
	const char *unlike_work;
	/* A sentence that says why no figure can be trusted, not even of growth. Otherwise NULL. */
	const char *objection;
	struct guessed_names guessed;

	/* These are of the samples that pass the filters, whatever the measure. */
	double sampled[2]; /* the mean run of each side, as measured */
	double change;	   /* without what the machine's speed accounts for */
	double scale;
	/* Percentages of the old total: the growth of one function, or of all, that would show. */
	double detectable, detectable_in_total;
	uint32_t runs_needed; /* for each side, if inconclusive; 0 if more runs would not help */
	size_t grew, shrank, moved; /* functions, significantly; those that moved did not grow */
	double growth;		    /* of those that grew */
	bool is_slower_in_places;   /* `growth` is enough to matter, whatever the total did */
	bool scaled_together, same_build, in_turn;
	double base; /* see judge_base() */
	struct elapsed_verdict elapsed;
	struct memory_verdict memory; /* has no part in the outcome */
	bool waited;		      /* elapsed time grew by more than the samples account for */
};

/*
 * The verdict is that of the functions, however `judged` is sorted. It also warns of what makes the
 * sides unlike.
 */
struct error *verdict_of(const struct judged_table *judged, struct verdict *out);
/* The change in the verdict's measure, without what the machine's speed accounts for. */
double verdict_change(const struct verdict *verdict);
const char *outcome_name(enum outcome outcome);

/* The factor by which its error must shrink to prove or rule out growth above `limit`; 0 if it need
 * not. */
double estimate_shortfall(struct estimate estimate, double limit);
/* About how many runs a side make the errors of a side smaller by that factor. */
uint32_t runs_to_shrink_errors(const struct query *query, uint32_t side, double factor);
