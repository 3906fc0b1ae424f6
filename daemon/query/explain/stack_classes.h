/* Stacks that have the same suspects and end in the same function, which are all charged alike. */
#pragma once

#include "query/explain/suspects.h"

struct stack_class {
	uint32_t victim;	/* the sampled function */
	struct weight *weights; /* one for each run */
	double costs[2];	/* of the old and the new side, at the old side's speed */
	bool is_touched;	/* an edit is on these stacks, or leads to them */
	uint32_t charge;	/* the one that has taken it; NO_ID at first */
};

struct class_member {
	uint32_t class;
	float depth; /* of the suspect on these stacks: 1 for the innermost of all their suspects */
};

typedef VEC(struct class_member) member_vec;

struct stack_classes {
	VEC(struct stack_class) list;
	member_vec *of_suspect;
	double untouched[2]; /* the costs of the other classes */
	uint32_t *of_end;
	uint32_t *owner_of_end; /* the innermost site that owns costs; without one, the sampled site
				 */
};

/* `scale` is how much slower the machine was on the new side. */
struct stack_classes stack_classes_build(const struct suspects *suspects, double scale);
