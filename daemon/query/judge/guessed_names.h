/*
 * The names of an unverified binary, and of addresses that a JIT used again, are a guess. A wrong
 * name moves cost between the functions of one binary, and leaves the total as it is.
 */
#pragma once

#include "query/table.h"

struct guessed_names {
	const struct query *query;
	/*
	 * By the pair id of a binary: how much of a mean run may be under a wrong name. It is
	 * infinite for an unverified binary. NULL if no name is a guess.
	 */
	const double *costs;
};

/* Of the first side and a later one. */
struct guessed_names guessed_names_find(const struct query *query, uint32_t side);
/* The name of the function's binary if wrong names in it could make such a change; else NULL. */
const char *guessed_names_could_change(struct guessed_names guessed, uint32_t function,
				       double change);
/* The same for a row. One that is not told apart by its code is safe from wrong names. */
const char *guessed_names_could_change_row(struct guessed_names guessed, const struct table *table,
					   size_t row, double change);
/* The same for the total, if the filters select by the names of functions. */
const char *guessed_names_could_change_total(struct guessed_names guessed,
					     const struct table *table, double change);
/* A sentence for a gate that such a binary leaves undecided. */
const char *guessed_names_advice(struct pool *pool, const char *binary);
