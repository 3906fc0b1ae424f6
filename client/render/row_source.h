/* What people see of a row's source: the function and the text of a line, and what became of it. */
#pragma once

#include "client/render/table.h"

/* Asks for the text of rows by line, where the view shows it. */
void rows_ask_for_text(struct invocation *invocation);
/* The columns that follow the keys of a row by line. */
void row_put_source(struct table *table, const cJSON *row, const cJSON *result);
/* As row_fate(), but a line is new or gone only if its code is, whatever was sampled. */
const char *row_fate_shown(const cJSON *row, size_t side, bool by_line);
/* What became of the code: a function is edited, recompiled or the same; a line also added or
 * removed. */
const char *row_code_shown(const cJSON *row);
