#include "server/methods/streams/flow_reply.h"

#include "server/rpc/params.h"

struct flow_request flow_params(struct call *call)
{
	return (struct flow_request){
		query_params_texts(call->pool, params_get(call->params, "changed_func")),
		params_flag(call->params, "detect_changed")};
}

struct flow_filter flow_params_filter(const cJSON *params)
{
	return (struct flow_filter){params_real(params, "percent_limit", 0),
				    params_flag(params, "baseline_only")};
}

size_t flow_params_top(const cJSON *params, size_t count)
{
	size_t top = params_count(params, "top", UINT32_MAX);

	return LESSER(count, top);
}

struct page flow_params_page(const cJSON *params, size_t count)
{
	return query_params_page(params, flow_params_top(params, count));
}

static void reply_summary(struct json_writer *json, const struct flow *flow)
{
	static const char *const names[] = {"changed", "unchanged", "unchecked"};
	struct flow_summary summary = flow_summarize(flow);

	json_object(json, "summary");
	for (size_t class = 0; class < CODE_CLASS_COUNT; class ++) {
		json_object(json, names[class]);
		json_real(json, "old", summary.periods[0][class]);
		json_real(json, "new", summary.periods[1][class]);
		json_real(json, "change", summary.periods[1][class] - summary.periods[0][class]);
		json_end_object(json);
	}
	json_end_object(json);
}

void reply_flow(struct json_writer *json, const struct flow *flow)
{
	struct query *query = flow->query;

	reply_query(json, query, NULL);
	if (query->side_count == FLOW_SIDES)
		reply_summary(json, flow);
	json_array(json, "changed_functions");
	for (uint32_t id = 0; id < query->pairs.functions.count; id++) {
		if (!flow->function_changes[id])
			continue;
		json_object(json, NULL);
		reply_function(json, query, id, LAST_SIDE, WITH_DSO);
		json_bool(json, "detected", flow->function_changes[id] == FUNCTION_DETECTED);
		json_end_object(json);
	}
	json_end_array(json);
}

void reply_set_aside(struct json_writer *json, bool is_set_aside)
{
	json_string(json, "reason", is_set_aside ? "changed-func" : NULL);
}

void reply_if_known(struct json_writer *json, const char *key, bool is_known, double value)
{
	if (is_known)
		json_real(json, key, value);
	else
		json_null(json, key);
}
