/* Writes the rows of a flat table. */
#pragma once

#include "query/compare.h"
#include "query/row_code.h"
#include "query/table_lines.h"
#include "server/methods/query_reply.h"

struct table_style {
	const struct judged_table *judged;
	const struct computation *computation; /* NULL unless it is a diff */
	const struct table_lines *lines;       /* NULL unless rows are by line */
	struct row_code *code;		       /* NULL unless it is a diff */
	bool with_text;
};

void reply_row(struct json_writer *json, size_t row, const struct table_style *style);
