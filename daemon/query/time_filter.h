/* Selects samples by time, in the syntax of perf's --time. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct time_range {
	uint64_t first, last;
};

/* With no ranges, everything passes. They are sorted, and do not overlap. */
struct time_filter {
	VEC(struct time_range) ranges;
};

/* Percentages are of `whole`: from the recording's first sample to its last. */
struct error *time_filter_parse(struct pool *pool, const char *text, struct time_range whole,
				struct time_filter *out);

/* Sorts ranges that were added in any order, and joins those that overlap. */
void time_filter_join_overlaps(struct time_filter *filter);

static inline bool time_filter_passes(const struct time_filter *filter, uint64_t time)
{
	for (size_t i = 0; i < filter->ranges.count; i++)
		if (time <= filter->ranges.items[i].last)
			return time >= filter->ranges.items[i].first;
	return filter->ranges.count == 0;
}
