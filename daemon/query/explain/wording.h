/* Where a cause is, and why it is believed. */
#pragma once

#include "query/explain/attribution.h"
#include "query/explain/explain.h"

struct cause_place place_of_difference(const struct suspects *suspects,
				       const struct difference *difference);
struct cause_place place_of_site(const struct suspects *suspects, const struct stack_site *site);
/* Fills in the evidence, the excerpts and the commit. The places and the change must be there. */
void describe_cause(const struct suspects *suspects, const struct suspect *suspect,
		    struct cause *cause);
/* Fills in the remarks. All else must be there. */
void describe_rest(const struct suspects *suspects, const struct verdict *verdict,
		   struct explanation *explanation);
