/* The order of a table's rows. */
#pragma once

#include "query/compare.h"
#include "query/judge/verdict.h"

enum rank_by {
	RANK_BY_FIRST_SIDE, /* its cost */
	RANK_PAIRS_FIRST,
	RANK_BY_COMPUTATION,
};

/* The order is kept, so each member must be in the key that rank_rows() makes. */
struct ranking {
	enum rank_by by;
	/* For RANK_BY_COMPUTATION. */
	struct computation computation;
	uint32_t side;
	bool significant_first;
	double least_share;    /* a row needs it on some side */
	bool only_pairs;       /* a row must be on the first side and on a later one */
	const char *name_part; /* a row's function must have it in its name, in any case; or NULL */
};

/* The rows that pass, the greatest first. */
id_vec rank_rows(const struct judged_table *judged, const struct ranking *ranking);
/* Removes the rows of outer frames from a ranking, and returns how many there were. */
size_t drop_outer_frames(const struct table *table, id_vec *rows);
/* For each side, its share in rows that no other side has. */
const double *unpaired_shares(const struct table *table);
