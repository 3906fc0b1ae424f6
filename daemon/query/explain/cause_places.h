/* Where a cause is in the source, and in its history. */
#pragma once

#include "query/explain/explain.h"

struct cause_place place_of_difference(const struct suspects *suspects,
				       const struct difference *difference);
struct cause_place place_of_site(const struct suspects *suspects, const struct stack_site *site);
/* `function` is a pair id. */
struct cause_place place_of_function(struct query *query, uint32_t function);
/* Fills in the excerpts and the commit of a cause whose places are there. */
void quote_difference(const struct suspects *suspects, const struct difference *difference,
		      struct cause *cause);
