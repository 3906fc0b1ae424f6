/* What the parts of stage_add_caveats() share. */
#pragma once

#include "query/query.h"

/* One run, while it is checked for what its answers must admit. */
struct review {
	const struct query *query;
	const struct run *run;
	struct pool *scratch;
	uint64_t selected; /* the period that the warnings' shares are of */
};

/* The periods of the samples that were taken in one dso. */
struct dso_cost {
	uint32_t dso;
	uint64_t period;
	uint64_t unnamed;
	uint64_t contested; /* at addresses that a JIT gave to several functions */
	uint64_t inferred;  /* in code that was moved to anonymous memory */
};

/* A percentage. */
static inline double review_share(const struct review *review, uint64_t period)
{
	return review->selected ? 100.0 * (double)period / (double)review->selected : 0;
}

/* caveats_names.c: code without a name, or whose name is a guess. There is a cost for each dso. */
void review_names(const struct review *review, const struct dso_cost *costs);
/* caveats_stacks.c: stacks that stop short, or that skip a caller. */
void review_stacks(const struct review *review);
