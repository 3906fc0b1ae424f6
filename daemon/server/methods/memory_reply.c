#include "server/methods/memory_reply.h"

#include <math.h>

#include "server/methods/explain/explain_reply.h"
#include "server/methods/explain/proof_note.h"
#include "server/methods/query_params.h"
#include "server/rpc/params.h"

static struct error *open_faults(struct call *call, const struct query *query, struct query **out)
{
	struct query_request *request = query_request_copy(call->pool, query->request);
	text_vec paths = query_params_texts(call->pool, params_get(call->params, "page_faults"));
	struct profile **profiles = pool_new_array(call->pool, struct profile *, 2);
	struct warnings *unsaid = pool_new(call->pool, struct warnings);
	struct load_request loads[2];

	if (paths.count != COUNT_OF(loads))
		return error_new(ERROR_INVALID_PARAMS,
				 "`page_faults` needs two recordings: the old and the new");
	for (size_t side = 0; side < COUNT_OF(loads); side++) {
		struct side_request *wanted = &request->sides.items[side];

		loads[side] = (struct load_request){paths.items[side],
						    .options = wanted->selection.symbols};
		*wanted = (struct side_request){
			{paths.items + side, 1, 1},
			profiles + side,
			{.event = "page-faults", .symbols = wanted->selection.symbols}};
	}
	TRY(call_profiles(call, loads, COUNT_OF(loads), profiles));
	request->per_second = false;
	request->looks = 1;
	unsaid->pool = call->pool;
	return query_open(call->pool, request, unsaid, out);
}

/* A fault may bring in a huge page, or one that is soon freed, so faults only divide the change. */
static void turn_into_bytes(struct explanation *explanation, double faults, double bytes)
{
	double explained = 0;
	size_t kept = 0;

	vec_each (cause, &explanation->causes)
		if (cause->change * bytes > 0) {
			explained += fabs(cause->change);
			explanation->causes.items[kept++] = *cause;
		}
	explanation->causes.count = kept;
	explanation->unexplained = bytes;

	double factor = fabs(bytes) / fmax(fmax(fabs(faults), explained), 1);

	vec_each (cause, &explanation->causes) {
		cause->change *= factor;
		explanation->unexplained -= cause->change;
		vec_each (victim, &cause->victims)
			victim->change *= factor;
	}
	vec_each (victim, &explanation->unexplained_victims)
		victim->change *= factor;
}

static struct error *reply_causes(struct call *call, const struct query *query, double change)
{
	struct verdict verdict;
	struct query *faults = NULL;

	TRY(open_faults(call, query, &faults));
	struct judged_table functions =
		judge_table(table_build(faults, KEY_DSO | KEY_SYMBOL, false));

	TRY(judge_moves(&functions, true));
	TRY(verdict_of(&functions, &verdict));
	struct explanation found = explain(&functions, &verdict);
	struct explanation shown = {.causes = found.causes,
				    .unexplained_victims = found.unexplained_victims};

	turn_into_bytes(&shown, verdict.change, change);
	proof_note_apply(
		query,
		(struct explained_change){MEASURE_MEMORY, measure_mean(query, OLD, MEASURE_MEMORY),
					  measure_mean(query, NEW, MEASURE_MEMORY), faults},
		&shown);
	reply_explanation(call, faults, &shown);
	return NULL;
}

struct error *reply_memory(struct call *call, const struct query *query,
			   const struct verdict *verdict)
{
	const struct memory_verdict *memory = &verdict->memory;
	struct json_writer *json = call->result;

	if (!memory->is_known)
		return NULL;
	json_object(json, "memory");
	json_real(json, "old", memory->old);
	json_real(json, "new", memory->new);
	json_real(json, "change", memory->new - memory->old);
	json_bool(json, "significant", memory->estimate.significant);
	if (params_get(call->params, "page_faults") && memory->estimate.significant) {
		TRY(reply_causes(call, query, memory->estimate.change));
	} else {
		json_array(json, "causes");
		json_end_array(json);
	}
	json_end_object(json);
	return NULL;
}
