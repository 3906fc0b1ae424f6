/*
 * Places a third build between an old and a new one. The two ends show in which functions the cost
 * changed, and the other functions show the machine's speed, so one run is mostly enough.
 */
#pragma once

#include "query/judge/verdict.h"

/* The sides of its query. Without the last, the new side is the reference. */
enum {
	SIDE_OF_HYBRID = 2,
	SIDE_OF_REFERENCE
};

struct hybrid_position {
	/* The part of the slowdown that the hybrid lacks against the reference. */
	double recovered, error;
	bool is_by_rows;     /* otherwise it goes by the total, which follows the machine's speed */
	bool does_less_work; /* it lacks much of the cost that both ends have */
};

/* `functions` has a row for each function. */
struct hybrid_position position_of_hybrid(const struct judged_table *functions,
					  enum measure measure);
