/* A verdict in words. */
#pragma once

#include "query/judge/verdict.h"

/* "Slower: 1.42 s -> 1.81 s elapsed (+27%), from 4 runs a side." */
const char *summary_first_line(const struct query *query, const struct verdict *verdict);
/* Short sentences for the lines below it, with times in the same unit. */
text_vec summary_details(const struct query *query, const struct verdict *verdict);
/* "1.44 s": a value of the measure, in the unit that suits `largest`. */
const char *summary_amount(const struct query *query, enum measure measure, double largest,
			   double value);
/* "+27%", "-3.5%" */
const char *summary_percent(struct pool *pool, double percent);
