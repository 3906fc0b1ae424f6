/* The answer to "is it slower?". */
#pragma once

#include "query/judge/elapsed.h"
#include "query/table.h"

/* A table whose rows are judged as one family. */
struct judged_table {
	const struct table *table;
	struct family family;
	const bool *moved;	  /* see moved_find() */
	const struct weight *sum; /* of the rows' own costs: the total of what passes the filters */
};

struct judged_table judge_table(const struct table *table);
/* Fills in `moved`, which a verdict and a gate need. `needs_callers` is as for moved_find(). */
struct error *judge_moves(struct judged_table *judged, bool needs_callers);

static inline bool judged_row_moved(const struct judged_table *judged, size_t row, uint32_t side)
{
	return judged->moved[row * judged->table->query->side_count + side];
}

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
	double change; /* of the total, without what the machine's speed accounts for */
	double scale;
	/* Percentages of the old total: the growth of one function, or of all, that would show. */
	double detectable, detectable_in_total;
	uint32_t runs_needed; /* for each side, if inconclusive; 0 if more runs would not help */
	size_t grew, shrank, moved; /* functions, significantly; those that moved did not grow */
	double growth;		    /* of those that grew */
	bool scaled_together, same_build, in_turn;
	double base; /* see judge_base() */
	struct elapsed_verdict elapsed;
	bool by_elapsed; /* the outcome rests on `elapsed` more than on the samples */
	bool waited;	 /* elapsed time grew, and CPU time did not */
};

/*
 * The verdict is that of the functions, however `judged` is sorted. It also warns of what makes the
 * sides unlike.
 */
struct error *verdict_of(const struct judged_table *judged, struct verdict *out);
const char *outcome_name(enum outcome outcome);

/* The factor by which its error must shrink to prove or rule out growth above `limit`; 0 if it need
 * not. */
double estimate_shortfall(struct estimate estimate, double limit);
/* About how many runs a side make the errors of a side smaller by that factor. */
uint32_t runs_to_shrink_errors(const struct query *query, uint32_t side, double factor);
