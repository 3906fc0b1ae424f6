#include "server/methods/verdict_reply.h"

#include <math.h>

#include "query/judge/gate.h"
#include "query/judge/summary.h"
#include "query/suite/benchmark.h"
#include "query/suite/suite.h"
#include "server/rpc/params.h"

static void reply_runs_needed(struct json_writer *json, uint32_t runs)
{
	if (runs)
		json_uint(json, "runs_needed", runs);
	else
		json_null(json, "runs_needed");
}

static void reply_elapsed(struct json_writer *json, const struct verdict *verdict)
{
	if (!verdict->elapsed.is_known) {
		json_null(json, "elapsed");
		return;
	}
	json_object(json, "elapsed");
	json_real(json, "change", verdict->elapsed.change);
	json_real(json, "computing", verdict->elapsed.computing);
	json_real(json, "blocked", verdict->elapsed.blocked);
	json_real(json, "preempted", verdict->elapsed.preempted);
	json_bool(json, "judged", verdict->elapsed.is_judged);
	json_bool(json, "decides", verdict->measure == MEASURE_ELAPSED);
	json_bool(json, "unsampled",
		  is_growth(elapsed_borne_out(&verdict->elapsed, verdict->elapsed.unsampled)));
	json_end_object(json);
}

void reply_verdict(struct json_writer *json, const struct query *query,
		   const struct verdict *verdict)
{
	text_vec details = summary_details(query, verdict);

	json_object(json, "verdict");
	json_string(json, "outcome", outcome_name(verdict->outcome));
	json_string(json, "summary", summary_first_line(query, verdict));
	json_array(json, "details");
	vec_each (line, &details)
		json_string(json, NULL, *line);
	json_end_array(json);
	json_string(json, "measure", measure_name(verdict->measure));
	json_string(json, "unit",
		    verdict->measure == MEASURE_ELAPSED || query_is_in_time(query)
			    ? "ns"
			    : event_unit_name(query->runs->event));
	json_real(json, "old", verdict->old);
	json_real(json, "new", verdict->new);
	json_real(json, "percent", 100 * (verdict->new / verdict->old - 1));
	json_uint(json, "side", verdict->side);
	json_real(json, "change", verdict_change(verdict));
	json_real(json, "error", verdict->error);
	json_real(json, "scale", verdict->scale);
	json_real(json, "detectable", verdict->detectable);
	json_real(json, "detectable_in_total", verdict->detectable_in_total);
	reply_runs_needed(json, verdict->runs_needed);
	json_uint(json, "grew", verdict->grew);
	json_real(json, "growth", verdict->growth);
	json_uint(json, "shrank", verdict->shrank);
	json_uint(json, "moved", verdict->moved);
	json_bool(json, "scaled_together", verdict->scaled_together);
	json_bool(json, "same_build", verdict->same_build);
	json_bool(json, "in_turn", verdict->in_turn);
	json_bool(json, "waited", verdict->waited);
	json_real(json, "base", verdict->base);
	reply_elapsed(json, verdict);
	json_end_object(json);
}

bool gates_memory(const struct call *call)
{
	return params_get(call->params, "fail_memory_above");
}

/* What only trims the output, such as `limit` or `percent_limit`, hides nothing from the gate. */
void reply_gate(const struct call *call, const struct verdict *verdict,
		const struct table_style *style)
{
	struct json_writer *json = call->result;
	const struct query *query = style->judged->table->query;
	struct gate gate = {.possible_growth = NAN};

	if (!query->request->has_gate && !gates_memory(call))
		return;
	if (query->request->has_gate)
		gate = gate_of(style->judged, verdict, query->request->fail_above);
	if (query->request->has_gate && call->query->suite)
		suite_widen_gate(call->query->suite, &gate);
	if (gates_memory(call))
		gate_add_memory(&gate, query, verdict,
				params_real(call->params, "fail_memory_above", 0));
	json_object(json, "gate");
	json_string(json, "outcome", gate_outcome_name(gate.outcome));
	json_string(json, "reason", gate.reason);
	json_bool(json, "tripped", gate.outcome == GATE_TRIPPED);
	json_bool(json, "total", gate.total);
	json_bool(json, "elapsed", gate.elapsed);
	json_bool(json, "memory", gate.memory);
	json_real(json, "change", gate.change);
	json_array(json, "rows");
	vec_each (row, &gate.rows)
		reply_row(json, *row, style);
	json_end_array(json);
	json_bool(json, "inconclusive", gate.is_inconclusive);
	json_bool(json, "could_be_luck", gate.could_be_luck);
	json_real(json, "possible_growth", gate.possible_growth);
	reply_runs_needed(json, gate.is_inconclusive ? gate.runs_needed : 0);
	json_end_object(json);
}

struct error *check_gate(const struct call *call, const struct table *table)
{
	if (gates_memory(call) && !memory_judge(table->query, 1).is_known)
		return error_new(
			ERROR_INVALID_PARAMS,
			"not every recording says what its peak memory was, so that cannot be "
			"gated; make them with 'perfq compare' or 'perfq record'");
	if (!table->query->request->has_gate)
		return NULL;
	if (!compare_all_have_one_unit(table->query))
		return error_new(ERROR_INVALID_PARAMS, "a gate cannot compare time with a count of "
						       "events; give all sides one --event");
	if (!table->rows.count)
		return error_new(ERROR_NO_SAMPLES,
				 "no sample passes the filters, so the gate has nothing to judge; "
				 "check their names against 'perfq report'");
	return NULL;
}
