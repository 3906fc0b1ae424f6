/*
 * Charges stacks to suspects, each stack to one at most. The suspect whose stacks changed most
 * clearly takes them first; docs/explain.md has the method.
 */
#pragma once

#include "query/explain/stack_classes.h"
#include "query/judge/verdict.h"

/* A smaller change, as a fraction of the old total, is charged to nobody. */
#define LEAST_CHARGE 0.008

/* All that is charged to one difference. */
struct charge {
	uint32_t suspect;	/* the one that took the most */
	struct weight *weights; /* one for each run */
	double change;		/* at the old side's speed, and without what only moved there */
	bool is_weak;
	id_vec rivals; /* other differences that would account for it nearly as well */
	id_vec also;   /* other hunks whose lines are on most of its stacks */
};

struct attribution {
	struct stack_classes classes;
	VEC(struct charge) charges;
};

/* `functions` is the table that the verdict is of. */
struct attribution attribute(const struct suspects *suspects, const struct judged_table *functions,
			     const struct verdict *verdict);
/* Tests the change of some stacks. `weights` has one for each run. */
struct estimate judge_stacks(const struct judged_table *functions, const struct verdict *verdict,
			     const struct weight *weights);
