/* Whether a comparison should fail a CI job. */
#pragma once

#include "query/judge/verdict.h"

struct gate {
	id_vec rows;   /* those that trip it, the greatest growth first */
	bool total;    /* whether the total trips it */
	bool elapsed;  /* whether time that the samples cannot show trips it */
	double change; /* of the total, as measured, on the side where it grew most */
	/* The greatest growth that is not ruled out, as a percentage of the old total. */
	double possible_growth;
	bool is_inconclusive; /* it passed, but `possible_growth` is above the limit */
	uint32_t runs_needed;
};

/* `limit` is a percentage of the old total. */
struct gate gate_of(const struct judged_table *judged, double limit);

static inline bool gate_is_tripped(const struct gate *gate)
{
	return gate->total || gate->elapsed || gate->rows.count;
}
