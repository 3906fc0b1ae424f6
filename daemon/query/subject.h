/* The one function that a query is about. */
#pragma once

#include "query/query.h"

/*
 * The pair id of the function with this name, signature, symbol or label on any side. If there are
 * none or several, the error lists the candidates. Open the query with `subject` set to the name.
 */
struct error *subject_find(struct query *query, const char *name, uint32_t *function);
