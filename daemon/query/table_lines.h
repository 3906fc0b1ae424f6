/* What a table by source line says of its rows, beside their costs. */
#pragma once

#include "query/judge/verdict.h"

struct table_lines {
	const struct judged_table *judged;
	uint32_t *function_of_line;
	/* The same query with inclusive costs, by line; NULL if no row needed it. */
	const struct table *inclusive;
	struct idmap inclusive_rows;
};

/* Sets *out to NULL unless the table has the key srcline. */
struct error *table_lines_create(const struct judged_table *judged, const struct table_lines **out);

/* The function in whose source the row's line stands, inlined or not; NO_ID if it has no line. */
uint32_t table_line_function(const struct table_lines *lines, size_t row);

/*
 * Where a line's own cost fell significantly, and what it calls or inlines gained half as much or
 * more: that gain. Otherwise 0.
 */
double table_line_callees_gain(const struct table_lines *lines, size_t row, uint32_t side);

/* Whether callees that gained this much undo a fall of a line's own cost, so that it is no win. */
static inline bool callees_undo_fall(double own_change, double callees_change)
{
	return own_change < 0 && callees_change >= -own_change / 2;
}

/* Whether the line's status rests on the texts of all sides, or on their being one build. */
bool line_status_is_known(const struct query *query, uint32_t line);
