/* Sorted arrays of numbers, such as addresses. */
#pragma once

#include "base/common.h"

/* Sorts the values and drops the repeats, in place. Returns how many are left. */
size_t sort_distinct(uint64_t *values, size_t count);

/* How many of the sorted values are at most `value`. */
static inline size_t count_up_to(const uint64_t *sorted, size_t count, uint64_t value)
{
	size_t low = 0;

	while (count) {
		size_t half = count / 2;
		bool above = sorted[low + half] <= value;

		low += above ? count - half : 0;
		count = half;
	}
	return low;
}
