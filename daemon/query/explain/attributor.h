/* The state of an attribution, which its scoring and its charging share. */
#pragma once

#include "query/explain/attribution.h"

struct attributor {
	const struct suspects *suspects;
	const struct query *query;
	const struct judged_table *functions;
	const struct verdict *verdict;
	struct attribution *result;
	double direction; /* 1 while growth is charged, and -1 for gains */
	double least;	  /* the least change that is charged */
	/* By function: the most that suspects may still be charged for its fall and its rise. */
	double *room[2];
	double *errors;	 /* by function: the standard error of its change */
	double *changes; /* by function; zero between uses */
};

/* Some of a suspect's stacks. */
struct region {
	double costs[2];
	double depth; /* the suspect's on each, times that stack's cost */
};

struct settlement {
	double change;
	double error; /* of the limits that it was cut to */
};

static inline struct stack_class *attributor_class(const struct attributor *attributor,
						   const struct class_member *member)
{
	return &attributor->result->classes.list.items[member->class];
}

static inline const member_vec *attributor_members(const struct attributor *attributor,
						   uint32_t suspect)
{
	return &attributor->result->classes.of_suspect[suspect];
}

/* The side on which the change that is being charged costs more. */
static inline enum line_side attributor_dearer_side(const struct attributor *attributor)
{
	return attributor->direction > 0 ? LINE_NEW : LINE_OLD;
}

/* Whether some stacks changed by a notable part of what `model` did, and by nearly as large a
 * factor. */
bool attributor_changed_alike(const double costs[2], const double model[2]);
struct attributor attributor_create(const struct suspects *suspects,
				    const struct judged_table *functions,
				    const struct verdict *verdict, struct attribution *result);
/* Of the suspect's stacks that have this charge, or with NO_ID none. */
struct region attributor_region(const struct attributor *attributor, uint32_t suspect,
				uint32_t charge);
/* Appends the suspect's classes that have no charge. */
void attributor_add_free_classes(struct pool *pool, const struct attributor *attributor,
				 uint32_t suspect, id_vec *classes);
/*
 * Code that is rewritten takes its old cost with it to lines that had none. So for each function,
 * no more counts than it changed in all. With `uses_room`, what counts is gone for later calls.
 */
struct settlement attributor_settle(struct attributor *attributor, const id_vec *classes,
				    bool uses_room);
/* The charge of the suspect's difference, or NO_ID. */
uint32_t attributor_charge_of(const struct attributor *attributor, uint32_t suspect);
