/* Functions whose change the source does not show: those named, and those whose code differs. */
#include "base/job.h"
#include "base/parallel.h"
#include "query/explain/code_change.h"
#include "query/streams/flow.h"

enum {
	FUNCTIONS_IN_A_STEP = 64
};

struct detection {
	const struct flow *flow;
	enum machine_code *code; /* by function */
};

static void warn_of_missing_code(const struct query *query, const struct function_member *member)
{
	warnings_add(query->warnings, "missing-code",
		     "code of %s is not at hand, so its changed functions cannot be detected; keep "
		     "both binaries, or name the functions",
		     member->dso);
}

static void compare_some(void *context, size_t step)
{
	const struct detection *detection = context;
	const struct flow *flow = detection->flow;
	const struct pairs *pairs = &flow->query->pairs;
	size_t end = LESSER((step + 1) * FUNCTIONS_IN_A_STEP, pairs->functions.count);

	for (size_t id = step * FUNCTIONS_IN_A_STEP; id < end; id++) {
		bool is_open = !flow->function_changes[id] &&
			       flow->builds_differ[pairs->functions.items[id].binary];

		job_poll();
		detection->code[id] = is_open ? machine_code_compare(flow->query, 1, (uint32_t)id)
					      : MACHINE_CODE_SAME;
	}
}

static void detect(struct flow *flow)
{
	const struct query *query = flow->query;
	size_t count = query->pairs.functions.count;
	struct detection detection = {flow, pool_new_array(query->pool, enum machine_code, count)};

	parallel_each((count + FUNCTIONS_IN_A_STEP - 1) / FUNCTIONS_IN_A_STEP, compare_some,
		      &detection);
	for (uint32_t id = 0; id < count; id++) {
		if (detection.code[id] == MACHINE_CODE_MISSING)
			warn_of_missing_code(query, pairs_last_function(query, id));
		if (detection.code[id] == MACHINE_CODE_DIFFERS)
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
