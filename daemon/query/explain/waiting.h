/* Explains a change of elapsed time, by what computing and waiting each add to it. */
#pragma once

#include "query/explain/explain.h"

/*
 * As explain(), but the causes are in the measure of the verdict. Sets *explained to the query that
 * the ids of the unexplained victims are of.
 */
struct error *explain_in_measure(const struct judged_table *functions,
				 const struct verdict *verdict, struct query **explained,
				 struct explanation *out);
