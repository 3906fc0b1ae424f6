/* Functions whose change the source does not show: those named, and those whose code differs. */
#include "base/job.h"
#include "query/explain/code_change.h"
#include "query/streams/flow.h"

static void warn_of_missing_code(const struct query *query, const struct function_member *member)
{
	warnings_add(query->warnings, "missing-code",
		     "code of %s is not at hand, so its changed functions cannot be detected; keep "
		     "both binaries, or name the functions",
		     member->dso);
}

static bool code_differs(const struct query *query, uint32_t function)
{
	enum machine_code code = machine_code_compare(query, 1, function);

	if (code == MACHINE_CODE_MISSING)
		warn_of_missing_code(query, pairs_last_function(query, function));
	return code == MACHINE_CODE_DIFFERS;
}

static void detect(struct flow *flow)
{
	const struct query *query = flow->query;

	for (size_t id = 0; id < query->pairs.functions.count; id++) {
		const struct function_pair *pair = &query->pairs.functions.items[id];

		job_poll();
		if (!flow->function_changes[id] && flow->builds_differ[pair->binary] &&
		    code_differs(query, (uint32_t)id))
			flow->function_changes[id] = FUNCTION_DETECTED;
	}
}

void flow_find_changed_functions(struct flow *flow)
{
	struct query *query = flow->query;
	const text_vec *names = &flow->request.changed_functions;

	flow->function_changes = pool_new_array(query->pool, uint8_t, query->pairs.functions.count);
	flow->names_found = pool_new_array(query->pool, bool, names->count);
	for (size_t i = 0; i < names->count; i++) {
		id_vec called = pairs_functions_called(query, names->items[i]);

		flow->names_found[i] = called.count > 0;
		vec_each (id, &called)
			flow->function_changes[*id] = FUNCTION_NAMED;
	}
	if (flow->request.detect_changed && query->side_count == FLOW_SIDES)
		detect(flow);
}
