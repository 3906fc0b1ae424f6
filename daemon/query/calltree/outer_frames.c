#include "query/calltree/outer_frames.h"

#include "base/hash.h"
#include "base/job.h"

/* Parts of a side's cost, and of a function's. */
#define LEAST_OF_SIDE 0.25
#define LEAST_HANDED_ON 0.98

/* The cost of the calls on one side. A recursive stack counts once for each of its levels. */
struct calls {
	struct pool *pool;
	uint64_t total, *of_function, *of_heaviest_callee;
	struct idmap edge_ids; /* by caller and callee */
	VEC(uint64_t) edges;
};

static void add_call(struct calls *calls, uint32_t caller, uint32_t callee, uint64_t period)
{
	calls->of_function[callee] += period;
	if (caller == NO_ID || caller == callee)
		return;
	uint32_t edge = idmap_get_or_put(&calls->edge_ids, pack_ids(caller, callee),
					 (uint32_t)calls->edges.count);

	if (edge == calls->edges.count)
		vec_push(calls->pool, &calls->edges, 0);
	calls->edges.items[edge] += period;
	calls->of_heaviest_callee[caller] =
		GREATER(calls->of_heaviest_callee[caller], calls->edges.items[edge]);
}

static void add_run(struct calls *calls, const struct run *run)
{
	SCRATCH_POOL(scratch, calls->pool);
	struct weight *weights = run_stack_weights(scratch, run);
	const struct trie_node *nodes = run->stacks->nodes.items;

	for (size_t node = run->stacks->nodes.count - 1; node > TRIE_ROOT; node--) {
		uint32_t parent = nodes[node].parent;

		job_poll_at(node);
		if (!weights[node].period)
			continue;
		weight_add(&weights[parent], weights[node]);
		struct steps steps = run_steps(run, nodes[node].label);
		uint32_t caller = parent == TRIE_ROOT
					  ? NO_ID
					  : run_steps(run, nodes[parent].label).last->function;

		for (const struct step *step = steps.first; step <= steps.last; step++) {
			if (step->enters)
				add_call(calls, caller, step->function, weights[node].period);
			caller = step->function;
		}
	}
	calls->total += weights[TRIE_ROOT].period;
}

const bool *outer_frames_find(const struct query *query)
{
	size_t count = query->pairs.functions.count;
	bool *outer = pool_new_array(query->pool, bool, count);

	for (uint32_t side = 0; side < query->side_count; side++) {
		SCRATCH_POOL(scratch, query->pool);
		struct calls calls = {.pool = scratch,
				      .of_function = pool_new_array(scratch, uint64_t, count),
				      .of_heaviest_callee =
					      pool_new_array(scratch, uint64_t, count),
				      .edge_ids.pool = scratch};

		for (uint32_t run = 0; run < query->sides[side].run_count; run++)
			add_run(&calls, &query->sides[side].runs[run]);
		for (size_t function = 0; function < count; function++) {
			double cost = (double)calls.of_function[function];

			outer[function] = (!side || outer[function]) && cost > 0 &&
					  cost >= LEAST_OF_SIDE * (double)calls.total &&
					  (double)calls.of_heaviest_callee[function] >=
						  LEAST_HANDED_ON * cost;
		}
	}
	return outer;
}
