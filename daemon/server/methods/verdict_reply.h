/* The members `verdict` and `gate` of a reply. */
#pragma once

#include "server/methods/table_reply.h"
#include "server/rpc/method.h"

void reply_verdict(struct json_writer *json, const struct query *query,
		   const struct verdict *verdict);
/* Nothing unless the call has `fail_above` or `fail_memory_above`. */
void reply_gate(const struct call *call, const struct verdict *verdict,
		const struct table_style *style);
/* Refuses a gate that could only pass for want of anything to judge. */
struct error *check_gate(const struct call *call, const struct table *table);
/* All that check_gate() reads of the call. */
bool gates_memory(const struct call *call);
