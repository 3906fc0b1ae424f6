/* The method `explain`. */
#include "query/explain/waiting.h"
#include "server/methods/explain/explain_reply.h"
#include "server/methods/query_params.h"
#include "server/methods/verdict_reply.h"
#include "server/rpc/params.h"

static struct error *handle_explain(struct call *call)
{
	struct query_request wanted = {.needs = NEED_STACKS | NEED_LINES,
				       .stacks_are_optional = true};
	struct computation by_change = {.compute = COMPUTE_CHANGE};
	struct verdict verdict;
	struct query *query;

	TRY(query_params_open(call, wanted, (struct side_count){2, 2}, &query));

	struct judged_table functions =
		judge_table(table_build(query, KEY_DSO | KEY_SYMBOL, false));

	TRY(check_gate(call, functions.table));
	TRY(judge_moves(&functions, true));
	TRY(verdict_of(&functions, &verdict));

	struct explanation explanation = explain(&functions, &verdict);

	TRY(explain_waiting(query, &verdict, &explanation));
	reply_verdict(call->result, query, &verdict);
	reply_query(call->result, query, &(struct totals_extra){.family = &functions.family});
	reply_noise_basis(call->result, query);
	reply_explanation(call->result, query, &explanation,
			  params_count(call->params, "limit", UINT32_MAX));
	reply_gate(call, &verdict,
		   &(struct table_style){.judged = &functions, .computation = &by_change});
	return NULL;
}

METHOD(explain, handle_explain);
