/* When a comparison judges its runs, and whether it then records more. */
#pragma once

#include "client/base/json.h"

struct stopping_rule {
	unsigned most_runs;
	/* Above `most_runs` if a gate that is still undecided there, or may have passed by luck,
	 * gets more. */
	unsigned most_if_undecided;
};

/* The number of runs a side at the look after that at `runs`; 0 if there is none. */
unsigned stopping_next_look(struct stopping_rule rule, unsigned runs);
unsigned stopping_count_looks(struct stopping_rule rule);
/* Whether a result of `explain` on `runs` a side calls for another look. */
bool stopping_wants_more(struct stopping_rule rule, unsigned runs, const cJSON *result);
