/* Says in sentences why a cause is believed, and why no more can be said. */
#pragma once

#include "query/explain/explain.h"

/* Fills in the evidence, the excerpts and the commit. The places and the change must be there. */
void describe_cause(const struct suspects *suspects, const struct suspect *suspect,
		    struct cause *cause);
/* Fills in the remarks. All else must be there. */
void describe_rest(const struct suspects *suspects, const struct verdict *verdict,
		   struct explanation *explanation);
