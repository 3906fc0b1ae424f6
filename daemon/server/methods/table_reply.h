/* Writes the rows of a flat table. */
#pragma once

#include "query/compare.h"
#include "query/table.h"
#include "server/methods/query_reply.h"

struct table_style {
	const struct noise *noise;
	const struct computation *computation; /* NULL unless it is a diff */
};

void reply_row(struct json_writer *json, const struct table *table, size_t row,
	       const struct table_style *style);
