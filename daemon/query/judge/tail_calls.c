#include "query/judge/tail_calls.h"

#include "query/compare.h"
#include "query/judge/moved_rule.h"
#include "symbols/code/branches.h"

/* Reading code takes time, so a call must have this percentage of its side. */
#define LEAST_SHARE 1.0

/* A side that has much of a call which another side lacks, or NO_ID. */
static uint32_t side_with_lone_call(const struct query *query, const struct call_edge *edge)
{
	for (uint32_t side = 0; edge->caller != NO_ID && side < query->side_count; side++) {
		if (query_share(query, side, query_sum(query, side, edge->weights)) < LEAST_SHARE)
			continue;
		for (uint32_t other = 0; other < query->side_count; other++)
			if (moved_is_absent(compare_cost(query, other, edge->weights),
					    compare_cost(query, side, edge->weights)))
				return side;
	}
	return NO_ID;
}

static enum branch_kind branch_between(const struct query *query, uint32_t side, uint32_t from,
				       uint32_t to)
{
	const struct function_member *source = &query->pairs.functions.items[from].sides[side];
	const struct function_member *target = &query->pairs.functions.items[to].sides[side];

	if (!source->entry || !target->entry || !source->binary ||
	    source->binary != target->binary || source->entry->symbol == NO_ID ||
	    target->entry->symbol == NO_ID)
		return BRANCH_NONE;
	return branch_to_symbol(query->pool, source->binary, source->entry->symbol,
				target->entry->symbol);
}

static void restore_jumper(struct call_graph *graph, struct call_edge *edge, uint32_t side)
{
	const struct query *query = graph->query;

	if (branch_between(query, side, edge->caller, edge->callee) != BRANCH_NONE)
		return;
	vec_each (sibling, &graph->edges) {
		if (sibling->caller != edge->caller || sibling == edge ||
		    branch_between(query, side, sibling->callee, edge->callee) != BRANCH_JUMP)
			continue;
		weights_add(sibling->weights, edge->weights, query->run_count);
		weights_add(graph->inclusive + (size_t)sibling->callee * query->run_count,
			    edge->weights, query->run_count);
		edge->caller = sibling->callee;
		break;
	}
	/* Another side may make the same call plainly. */
	vec_each (twin, &graph->edges)
		if (twin != edge && twin->caller == edge->caller && twin->callee == edge->callee) {
			weights_add(twin->weights, edge->weights, query->run_count);
			memset(edge->weights, 0, query->run_count * sizeof(*edge->weights));
		}
}

void tail_calls_restore(struct call_graph *graph)
{
	vec_each (edge, &graph->edges) {
		uint32_t side = side_with_lone_call(graph->query, edge);

		if (side != NO_ID)
			restore_jumper(graph, edge, side);
	}
}
