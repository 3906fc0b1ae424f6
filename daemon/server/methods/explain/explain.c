/* The method `explain`. */
#include "query/explain/waiting.h"
#include "query/frozen.h"
#include "server/methods/explain/explain_reply.h"
#include "server/methods/explain/proof_note.h"
#include "server/methods/memory_reply.h"
#include "server/methods/query_params.h"
#include "server/methods/suite_reply.h"
#include "server/methods/verdict_reply.h"
#include "server/rpc/params.h"

struct explained {
	struct judged_table functions;
	struct verdict verdict;
	struct explanation explanation;
	struct query *query; /* that the explanation's ids are of */
};

static struct error *make_explanation(struct query *query, void *context, const void **value)
{
	const struct call *call = context;
	struct explained *out = pool_new(query->pool, struct explained);

	*value = out;
	out->functions = judge_table(table_build(query, KEY_DSO | KEY_SYMBOL, false));
	TRY(check_gate(call, out->functions.table));
	TRY(judge_moves(&out->functions, true));
	TRY(verdict_of(&out->functions, &out->verdict));
	TRY(explain_in_measure(&out->functions, &out->verdict, &out->query, &out->explanation));
	proof_note_apply(query,
			 (struct explained_change){out->verdict.measure, out->verdict.old,
						   out->verdict.new, out->query},
			 &out->explanation);
	return NULL;
}

/* An explanation is of at most a few queries, and most of its causes are of the same one. */
struct query_forks {
	struct query *own;
	VEC(struct query *) frozen, forked;
};

static struct query *fork_of(struct query_forks *forks, struct query *frozen)
{
	struct pool *pool = forks->own->pool;

	for (size_t i = 0; i < forks->frozen.count; i++)
		if (forks->frozen.items[i] == frozen)
			return forks->forked.items[i];
	vec_push(pool, &forks->forked,
		 forks->frozen.count ? query_fork(pool, frozen, forks->own->warnings) : forks->own);
	vec_push(pool, &forks->frozen, frozen);
	return *vec_last(&forks->forked);
}

static struct error *explain_query(struct call *call, struct query *query, struct explained *out)
{
	struct memo_key key = query_key(query);
	struct query_forks forks = {.own = query};
	const void *frozen;

	memo_key_add(&key, gates_memory(call));
	TRY(query_advance(query, key, make_explanation, call, &frozen));
	*out = *(const struct explained *)frozen;
	out->functions =
		judged_table_fork(fork_of(&forks, out->functions.table->query), &out->functions);
	out->query = fork_of(&forks, out->query);
	vec_unshare(query->pool, &out->explanation.causes);
	vec_each (cause, &out->explanation.causes)
		cause->query = fork_of(&forks, cause->query);
	return NULL;
}

static struct error *reply_causes_of_benchmark(struct call *call, const struct benchmark *benchmark)
{
	SCRATCH_POOL(scratch, call->pool);
	struct warnings unsaid = {.pool = scratch};
	struct explained found;
	struct query *query;

	if (benchmark->presence != BENCHMARK_COMPARED ||
	    (benchmark->outcome != OUTCOME_SLOWER && benchmark->outcome != OUTCOME_FASTER &&
	     benchmark->gate.outcome != GATE_TRIPPED)) {
		json_array(call->result, "causes");
		json_end_array(call->result);
		return NULL;
	}
	TRY(query_open(scratch, benchmark->request, &unsaid, &query));
	TRY(explain_query(call, query, &found));
	reply_verdict(call->result, query, &found.verdict);
	reply_explanation(call, found.query, &found.explanation);
	return NULL;
}

static struct error *handle_explain(struct call *call)
{
	struct query_request wanted = {.needs = NEED_STACKS | NEED_LINES,
				       .stacks_are_optional = true};
	struct computation by_change = {.compute = COMPUTE_CHANGE};
	struct explained found;
	struct query *query;

	TRY(query_params_open(call, wanted, (struct side_count){2, 2}, &query));
	TRY(explain_query(call, query, &found));
	reply_verdict(call->result, query, &found.verdict);
	reply_query(call->result, query, &(struct totals_extra){.family = &found.functions.family});
	reply_noise_basis(call->result, query);
	reply_experiments(call->result, query);
	reply_explanation(call, found.query, &found.explanation);
	TRY(reply_memory(call, query, &found.verdict));
	reply_gate(call, &found.verdict,
		   &(struct table_style){.judged = &found.functions, .computation = &by_change});
	return reply_benchmarks(call, query, reply_causes_of_benchmark);
}

METHOD(explain, handle_explain);
