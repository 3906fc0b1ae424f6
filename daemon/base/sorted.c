#include "base/sorted.h"

#include <stdlib.h>

enum {
	/* Debug information lists most ranges in order, and each value then moves only a little. */
	MOST_MOVES_A_VALUE = 16
};

static int compare_values(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* False if the values are too far from their order for that to be quick. */
static bool sort_by_insertion(uint64_t *values, size_t count)
{
	size_t moves = 0;

	for (size_t i = 1; i < count; i++) {
		uint64_t value = values[i];
		size_t at = i;

		for (; at && values[at - 1] > value; at--)
			values[at] = values[at - 1];
		values[at] = value;
		moves += i - at;
		if (moves > MOST_MOVES_A_VALUE * count)
			return false;
	}
	return true;
}

size_t sort_distinct(uint64_t *values, size_t count)
{
	size_t distinct = 0;

	if (!sort_by_insertion(values, count))
		qsort(values, count, sizeof(*values), compare_values);
	for (size_t i = 0; i < count; i++)
		if (!distinct || values[distinct - 1] != values[i])
			values[distinct++] = values[i];
	return distinct;
}
