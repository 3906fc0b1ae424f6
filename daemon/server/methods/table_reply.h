/* Writes the rows of a flat table. */
#pragma once

#include "query/compare.h"
#include "query/judge/verdict.h"
#include "server/methods/query_reply.h"

struct table_style {
	const struct judged_table *judged;
	const struct computation *computation; /* NULL unless it is a diff */
};

void reply_row(struct json_writer *json, size_t row, const struct table_style *style);
