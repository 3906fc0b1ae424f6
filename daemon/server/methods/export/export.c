/* The method `export`: stacks in the formats of other tools. */
#include "query/export/folded.h"
#include "server/methods/query_params.h"
#include "server/methods/query_reply.h"
#include "server/params.h"

static struct error *handle_export(struct call *call)
{
	bool by_line = same_text(params_string(call->params, "frames", NULL), "srcline");
	bool by_period = same_text(params_string(call->params, "value", NULL), "period");
	struct query_request wanted = {.needs = NEED_STACKS | (by_line ? NEED_LINES : 0U)};
	struct buffer content = {.pool = call->pool};
	struct query *query;

	TRY(query_params_open(call, wanted, (struct side_count){1, 2}, &query));
	struct folded_request request = {by_line, by_period ? VALUE_PERIOD : VALUE_SAMPLES,
					 params_count(call->params, "offset", 0),
					 params_count(call->params, "limit", UINT32_MAX)};

	reply_query(call->result, query, NULL);
	json_uint(call->result, "count", folded_write(query, request, &content));
	json_string(call->result, "encoding", "utf-8");
	json_bytes(call->result, "content", content.items, content.count);
	return NULL;
}

METHOD(export, handle_export);
