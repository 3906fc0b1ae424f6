/* The members of a reply that say what caused a change. */
#pragma once

#include "query/explain/explain.h"
#include "server/rpc/json_writer.h"

/* `causes` has at most `limit` entries. */
void reply_explanation(struct json_writer *json, struct query *query,
		       const struct explanation *explanation, size_t limit);
