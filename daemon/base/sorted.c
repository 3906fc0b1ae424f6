#include "base/sorted.h"

#include <stdlib.h>

static int compare_values(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

size_t sort_distinct(uint64_t *values, size_t count)
{
	size_t distinct = 0;

	if (count > 1)
		qsort(values, count, sizeof(*values), compare_values);
	for (size_t i = 0; i < count; i++)
		if (!distinct || values[distinct - 1] != values[i])
			values[distinct++] = values[i];
	return distinct;
}
