/* The method `experiment`. */
#include "query/compare.h"
#include "query/explain/code_change.h"
#include "query/judge/position.h"
#include "server/methods/query_params.h"
#include "server/rpc/params.h"

/* Processors fetch and cache instructions in lines of this many bytes. */
#define CODE_LINE_BYTES 64
/* A function with a smaller part of the cost is not looked at. */
#define NOTABLE_PART 0.01

static uint64_t address_of(const struct function_member *member)
{
	return binary_symbol(member->binary, member->entry->symbol)->start;
}

/* Whether the hybrid's functions have the new side's instructions, and some lie otherwise. */
static bool has_only_moved(const struct judged_table *functions)
{
	const struct table *table = functions->table;
	const struct query *query = table->query;
	double least = NOTABLE_PART * compare_cost(query, NEW, functions->sum);
	bool has_moved = false;

	for (size_t row = 0; row < table->rows.count; row++) {
		uint32_t function = table_row_function(table, row);

		if (function == NO_ID ||
		    compare_cost(query, NEW, table_self_weights(table, row)) < least)
			continue;
		const struct function_member *sides = query->pairs.functions.items[function].sides;
		enum machine_code code = machine_code_of(&sides[NEW], &sides[SIDE_OF_HYBRID]);

		if (code == MACHINE_CODE_DIFFERS || !sides[SIDE_OF_HYBRID].entry)
			return false;
		has_moved |= code == MACHINE_CODE_SAME && sides[NEW].entry->symbol != NO_ID &&
			     (address_of(&sides[NEW]) - address_of(&sides[SIDE_OF_HYBRID])) %
				     CODE_LINE_BYTES;
	}
	return has_moved;
}

static struct error *handle_experiment(struct call *call)
{
	const char *name = params_string(call->params, "measure", "");
	struct query *query;

	/* One disturbed run would hide a gain. A proof also needs a verdict, which has all runs. */
	TRY(query_params_open(call, (struct query_request){.needs = NEED_NO_ODD_RUNS},
			      (struct side_count){SIDE_OF_HYBRID + 1, SIDE_OF_REFERENCE + 1},
			      &query));
	if (!compare_all_have_one_unit(query))
		return error_new(ERROR_INVALID_PARAMS, "an experiment cannot compare time with a "
						       "count of events; give all sides one event");
	struct judged_table functions =
		judge_table(table_build(query, KEY_DSO | KEY_SYMBOL, false));
	struct hybrid_position position = position_of_hybrid(
		&functions, same_text(name, measure_name(MEASURE_ELAPSED)) ? MEASURE_ELAPSED
			    : same_text(name, measure_name(MEASURE_MEMORY))
				    ? MEASURE_MEMORY
				    : measure_of_samples(query));

	json_real(call->result, "recovered", position.recovered);
	json_real(call->result, "error", position.error);
	json_bool(call->result, "by_rows", position.is_by_rows);
	json_bool(call->result, "less_work", position.does_less_work);
	json_bool(call->result, "only_moved", has_only_moved(&functions));
	return NULL;
}

METHOD(experiment, handle_experiment);
