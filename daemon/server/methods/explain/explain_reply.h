/* The members of a reply that say what caused a change. */
#pragma once

#include "query/explain/explain.h"
#include "server/rpc/method.h"

/* It heeds the call's parameters `limit` and `trace`. */
void reply_explanation(struct call *call, struct query *query,
		       const struct explanation *explanation);
