/* Whether a comparison should fail a CI job. */
#pragma once

#include "query/judge/verdict.h"

/* The worse come later. */
enum gate_outcome {
	GATE_PASSED,
	GATE_UNDECIDED,
	GATE_TRIPPED,
};

struct gate {
	enum gate_outcome outcome;
	const char *reason; /* a sentence that says why it is undecided; otherwise NULL */
	id_vec rows;	    /* those that trip it, the greatest growth first */
	bool total;	    /* whether the total trips it */
	bool elapsed;	    /* whether elapsed time trips it */
	bool memory;	    /* whether peak memory trips it */
	double change;	    /* of the total, as measured, on the side where it grew most */
	/* The greatest growth that is not ruled out, as a percentage of the old total. */
	double possible_growth;
	bool is_inconclusive; /* it did not trip, but growth above the limit is not ruled out */
	/* It passed, but the runs differ so much that a gross slowdown could have done so by luck.
	 */
	bool could_be_luck;
	uint32_t runs_needed;
};

/* `limit` is a percentage of the old total. */
struct gate gate_of(const struct judged_table *judged, const struct verdict *verdict, double limit);
/* Adds a limit on peak memory, which must be known, as a percentage of the old peak. */
void gate_add_memory(struct gate *gate, const struct query *query, const struct verdict *verdict,
		     double limit);
const char *gate_outcome_name(enum gate_outcome outcome);
