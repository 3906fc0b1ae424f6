/* Adds the edits that wait to an explanation of the samples. */
#pragma once

#include "query/explain/explain.h"

/* It does nothing unless the verdict found a change of blocked time. */
struct error *explain_waiting(struct query *query, const struct verdict *verdict,
			      struct explanation *explanation);
