#include "base/sorted.h"

#include <stdlib.h>

enum {
	FEW_VALUES = 24,
	MOST_LEVELS = 48
};

static int compare_values(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void sort_by_insertion(uint64_t *values, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		uint64_t value = values[i];
		size_t at = i;

		for (; at && values[at - 1] > value; at--)
			values[at] = values[at - 1];
		values[at] = value;
	}
}

/* Moves the values up to `limit` to the front, with no branch to mispredict, and counts them. */
static size_t partition(uint64_t *values, size_t count, uint64_t limit)
{
	size_t low = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t value = values[i];

		values[i] = values[low];
		values[low] = value;
		low += value <= limit;
	}
	return low;
}

/* A quicksort, several times faster than qsort(), to which it leaves what splits badly. */
static void sort(uint64_t *values, size_t count, int levels_left)
{
	for (; count > FEW_VALUES && levels_left; levels_left--) {
		uint64_t a = values[count / 4], b = values[count / 2], c = values[count / 4 * 3];
		uint64_t median = GREATER(LESSER(a, b), LESSER(GREATER(a, b), c));
		size_t low = partition(values, count, median);

		if (low == count) {
			count = median ? partition(values, count, median - 1) : 0;
			continue;
		}
		sort(values, low, levels_left - 1);
		values += low;
		count -= low;
	}
	if (count > FEW_VALUES)
		qsort(values, count, sizeof(*values), compare_values);
	else
		sort_by_insertion(values, count);
}

size_t sort_distinct(uint64_t *values, size_t count)
{
	size_t distinct = 0;

	sort(values, count, MOST_LEVELS);
	for (size_t i = 0; i < count; i++)
		if (!distinct || values[distinct - 1] != values[i])
			values[distinct++] = values[i];
	return distinct;
}
