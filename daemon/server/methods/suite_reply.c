#include "server/methods/suite_reply.h"

static const char *outcome_of(const struct benchmark *benchmark)
{
	return benchmark->presence == BENCHMARK_COMPARED ? outcome_name(benchmark->outcome)
	       : benchmark->presence == BENCHMARK_ADDED	 ? "added"
							 : "removed";
}

static void reply_figures(struct json_writer *json, const struct benchmark *benchmark)
{
	json_string(json, "name", benchmark->name);
	json_string(json, "unit", benchmark->is_in_time ? "ns" : "events");
	json_real(json, "old", benchmark->old);
	json_real(json, "new", benchmark->new);
	json_real(json, "percent", 100 * (benchmark->new / benchmark->old - 1));
	json_string(json, "outcome", outcome_of(benchmark));
	if (benchmark->presence != BENCHMARK_COMPARED)
		return;
	json_uint(json, "runs", benchmark->runs);
	json_bool(json, "in_doubt", benchmark->is_in_doubt);
	if (benchmark->request->has_gate)
		json_string(json, "gate", gate_outcome_name(benchmark->gate.outcome));
	if (benchmark->rates[OLD] > 0) {
		json_real(json, "old_rate", benchmark->rates[OLD]);
		json_real(json, "new_rate", benchmark->rates[NEW]);
	}
}

struct error *reply_benchmarks(struct call *call, const struct query *query,
			       benchmark_detail *detail)
{
	if (!query->suite)
		return NULL;
	json_array(call->result, "benchmarks");
	vec_each (benchmark, &query->suite->benchmarks) {
		json_object(call->result, NULL);
		reply_figures(call->result, benchmark);
		if (detail)
			TRY(detail(call, benchmark));
		json_end_object(call->result);
	}
	json_end_array(call->result);
	return NULL;
}
