/* Functions whose change the source does not show: those named, and those whose code differs. */
#include "base/job.h"
#include "query/streams/flow.h"
#include "symbols/code/fingerprint.h"
#include "symbols/namesakes.h"

/* Of all its parts and clones, whichever were sampled. */
static struct fingerprint fingerprint_function(const struct function_member *member)
{
	const struct namesakes *namesakes = namesakes_by_stem(member->binary);
	const struct name_entry *entry = member->entry;
	const char *name = binary_symbol(member->binary, entry->symbol)->linkage_name;
	struct fingerprint sum = {0};

	for (uint32_t symbol = namesakes_first(namesakes, name); symbol != NO_ID;
	     symbol = namesakes->next[symbol]) {
		if (entry->function ? functions_of_symbol(member->binary, symbol) != entry->function
				    : symbol != entry->symbol)
			continue;
		struct fingerprint part = fingerprint_symbol(member->binary, symbol);

		sum.hash += part.hash;
		sum.instructions += part.instructions;
	}
	return sum;
}

static void warn_of_missing_code(const struct query *query, const struct function_member *member)
{
	warnings_add(query->warnings, "missing-code",
		     "code of %s is not at hand, so its changed functions cannot be detected; keep "
		     "both binaries, or name the functions",
		     member->dso);
}

/* A function that only one side ran, or that a side inlined, has no two bodies to compare. */
static bool code_differs(const struct query *query, const struct function_pair *pair)
{
	struct fingerprint prints[FLOW_SIDES];

	if (!pair->sides[0].entry || !pair->sides[1].entry)
		return false;
	for (uint32_t side = 0; side < FLOW_SIDES; side++) {
		const struct function_member *member = &pair->sides[side];

		if (member->binary && member->entry->symbol == NO_ID)
			return false;
		prints[side] =
			member->binary ? fingerprint_function(member) : (struct fingerprint){0};
		if (!prints[side].instructions) {
			warn_of_missing_code(query, member);
			return false;
		}
	}
	return prints[0].hash != prints[1].hash;
}

static void detect(struct flow *flow)
{
	const struct query *query = flow->query;

	for (size_t id = 0; id < query->pairs.functions.count; id++) {
		const struct function_pair *pair = &query->pairs.functions.items[id];

		job_poll();
		if (!flow->function_changes[id] && flow->builds_differ[pair->binary] &&
		    code_differs(query, pair))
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
