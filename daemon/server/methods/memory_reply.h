/* The member `memory` of a comparison's reply. */
#pragma once

#include "query/judge/verdict.h"
#include "server/rpc/method.h"

/* Nothing unless the runs noted their peaks. The causes come from the call's `page_faults`. */
struct error *reply_memory(struct call *call, const struct query *query,
			   const struct verdict *verdict);
