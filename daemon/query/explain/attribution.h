/*
 * Charges stacks to suspects, each stack to one at most. The suspect whose stacks changed most
 * clearly takes them first; docs/explain.md has the method.
 */
#pragma once

#include "query/explain/stack_classes.h"
#include "query/judge/verdict.h"

/* How well a suspect fitted the change that was not yet charged. */
struct assessment {
	uint32_t suspect;
	unsigned doubts;
	double costs[2]; /* of its stacks */
	double change;	 /* in the direction that is sought, and without what only moved there */
	double clarity;	 /* that change, as a part of what would be significant */
	double log_likelihood_ratio, depth; /* times the plausibility, they make the score */
	double score;
	const char *objection; /* why it cannot be charged; NULL if it can */
};

typedef VEC(struct assessment) assessment_vec;

/* All that is charged to one difference. */
struct charge {
	uint32_t suspect;	/* the one that took first */
	struct weight *weights; /* one for each run */
	double change;		/* at the old side's speed, and without what only moved there */
	bool is_weak;
	assessment_vec contest; /* that the suspect won; the best first */
	id_vec rivals;		/* other differences that would account for it nearly as well */
	id_vec also;		/* other hunks whose lines are on most of its stacks */
};

struct attribution {
	struct stack_classes classes;
	VEC(struct charge) charges;
	assessment_vec last_contest; /* for the growth that is left, which nobody won */
};

/* `functions` is the table that the verdict is of. */
struct attribution attribute(const struct suspects *suspects, const struct judged_table *functions,
			     const struct verdict *verdict);
/* Tests the change of some stacks. `weights` has one for each run. */
struct estimate judge_stacks(const struct judged_table *functions, const struct verdict *verdict,
			     const struct weight *weights);
