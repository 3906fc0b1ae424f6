#include "query/judge/caller_balance.h"

#include <math.h>

#include "base/job.h"
#include "query/compare.h"
#include "query/explain/code_change.h"
#include "query/judge/moved_rule.h"

/* A caller with more of the total than this has callees that do unrelated things. */
#define WIDEST_CALLER 0.5
/* A fall of fewer standard errors than this is not looked into. */
#define NOTABLE_ERRORS 2

enum {
	/* How many calls down a gain is traced to its code, and cost is handed to new functions. */
	MOST_LEVELS = 32,
};

/* What one function gained and lost. Growth and falls are all positive. */
struct balance {
	double own_change, inclusive_change;
	double growth, new_growth; /* of its calls; the second is the part in calls that are new */
	double incoming_growth;	   /* of the calls to it */
	double own_fall;	   /* less what functions that it inlines gained by themselves */
	double vacated;		   /* by calls that are gone, or that another function now makes */
	double spared;		   /* by calling code that is unchanged less than before */
	double call_fall;	   /* of all its calls */
	bool has_other_code;
	double earned_part; /* of its fall: that which is due to changed code, in it or below it */

	double own_moved; /* the part of its own growth that its calls gave up */
	/* The parts of the growth of its calls, and of its new calls, that it made up for. */
	double covered, new_covered;
	double incoming_covered; /* the amount of `incoming_growth` that its callers made up for */
};

struct changed_call {
	struct balance *caller, *callee;
	double change;
	bool is_new, is_gone;
};

struct settlement_of_calls {
	struct pool *pool;
	const struct call_graph *graph;
	const struct query *query;
	const struct family *family;
	uint32_t side;
	struct balance *balances; /* by function, and one more for the root of the stacks */
	VEC(struct changed_call) growing, falling;
};

static const struct weight *weights_at(const struct query *query, const struct weight *by_function,
				       size_t function)
{
	return by_function + function * query->run_count;
}

static struct estimate judged(const struct settlement_of_calls *all, const struct weight *weights)
{
	return judge_row(all->family, all->side, weights);
}

static bool is_absent(const struct settlement_of_calls *all, const struct weight *weights,
		      uint32_t side)
{
	return moved_is_absent(compare_cost(all->query, side, weights),
			       compare_cost(all->query, all->side - side, weights));
}

static void measure_functions(struct settlement_of_calls *all)
{
	for (uint32_t id = 0; id < all->query->pairs.functions.count; id++) {
		struct balance *balance = &all->balances[id];
		struct estimate whole =
			judged(all, weights_at(all->query, all->graph->inclusive, id));

		job_poll_at(id);
		balance->own_change =
			judged(all, weights_at(all->query, all->graph->self, id)).change;
		balance->own_fall = fmax(-balance->own_change, 0);
		balance->inclusive_change = whole.change;
		balance->has_other_code =
			whole.change < -NOTABLE_ERRORS * whole.error &&
			machine_code_compare(all->query, all->side, id) != MACHINE_CODE_SAME;
	}
}

static void measure_calls(struct settlement_of_calls *all)
{
	vec_each (edge, &all->graph->edges) {
		if (edge->caller == edge->callee)
			continue;
		struct changed_call call = {
			&all->balances[edge->caller == NO_ID ? all->query->pairs.functions.count
							     : edge->caller],
			&all->balances[edge->callee], judged(all, edge->weights).change,
			is_absent(all, edge->weights, 0), is_absent(all, edge->weights, all->side)};

		job_poll_at((size_t)(edge - all->graph->edges.items));
		if (call.change > 0) {
			call.caller->growth += call.change;
			call.caller->new_growth += call.is_new ? call.change : 0;
			call.callee->incoming_growth += call.change;
			vec_push(all->pool, &all->growing, call);
		} else if (call.change < 0) {
			call.caller->call_fall -= call.change;
			vec_push(all->pool, &all->falling, call);
		}
	}
}

/* An inlined function that is still there and got cheaper has given nothing to its host's calls. */
static void discount_inlined_gains(struct settlement_of_calls *all)
{
	double *changes = pool_new_array(all->pool, double, all->query->pairs.functions.count);

	vec_each (copy, &all->graph->inlined)
		changes[copy->callee] += judged(all, copy->weights).change;
	vec_each (copy, &all->graph->inlined) {
		struct estimate estimate = judged(all, copy->weights);
		struct balance *host = &all->balances[copy->caller];
		double moved =
			moved_amount(estimate.change, changes[copy->callee] - estimate.change);

		if (estimate.change < -NOTABLE_ERRORS * estimate.error &&
		    !is_absent(all, copy->weights, all->side))
			host->own_fall = fmax(host->own_fall + estimate.change - moved, 0);
	}
}

/* What changed code gained is its own merit, and no cost that went elsewhere. */
static void trace_earned_gains(struct settlement_of_calls *all)
{
	size_t count = all->query->pairs.functions.count;
	double *earned = pool_new_array(all->pool, double, count + 1);

	for (int level = 0; level < MOST_LEVELS; level++) {
		job_poll();
		for (size_t id = 0; id < count; id++) {
			struct balance *balance = &all->balances[id];
			double fall = balance->call_fall + fmax(-balance->own_change, 0);

			balance->earned_part = balance->has_other_code ? 1
					       : fall > 0	       ? earned[id] / fall
								       : 0;
			earned[id] = 0;
		}
		vec_each (call, &all->falling)
			earned[call->caller - all->balances] -=
				call->change * call->callee->earned_part;
	}
}

static void sort_falls(struct settlement_of_calls *all)
{
	vec_each (call, &all->falling) {
		double vacated =
			call->is_gone ? call->change
				      : moved_amount(call->change,
						     call->callee->inclusive_change - call->change);

		call->caller->vacated -= vacated;
		call->caller->spared -= (call->change - vacated) * (1 - call->callee->earned_part);
	}
}

static void settle(struct settlement_of_calls *all, uint32_t function)
{
	struct balance *balance = &all->balances[function];
	const struct weight *inclusive = weights_at(all->query, all->graph->inclusive, function);
	bool is_narrow = query_share(all->query, 0, query_sum(all->query, 0, inclusive)) <
			 100 * WIDEST_CALLER;
	double given_up = balance->vacated + balance->spared;

	balance->own_moved = moved_amount(balance->own_change, -given_up);
	given_up -= balance->own_moved;
	if (balance->growth <= 0)
		return;
	double all_falls = balance->own_fall + given_up;
	bool came_out_even = is_narrow && moved_is_most_of(all_falls, balance->growth) &&
			     moved_is_most_of(balance->growth, all_falls);
	double for_new_calls = came_out_even ? 0 : fmin(balance->vacated, given_up);

	balance->covered =
		moved_amount(balance->growth, came_out_even ? -all_falls : -balance->own_fall) /
		balance->growth;
	if (balance->new_growth > 0)
		balance->new_covered =
			fmin(balance->covered + for_new_calls / balance->new_growth, 1);
}

/* A new function hands on to its callees what its own callers gave up. Returns whether any did. */
static bool cover_callees(struct settlement_of_calls *all)
{
	bool has_handed_on = false;

	job_poll();
	vec_each (call, &all->growing)
		call->callee->incoming_covered = 0;
	vec_each (call, &all->growing)
		call->callee->incoming_covered +=
			call->change *
			(call->is_new ? call->caller->new_covered : call->caller->covered);
	for (size_t id = 0; id < all->query->pairs.functions.count; id++) {
		struct balance *balance = &all->balances[id];

		if (balance->incoming_covered > 0 &&
		    balance->incoming_covered / balance->incoming_growth > balance->new_covered &&
		    is_absent(all, weights_at(all->query, all->graph->inclusive, id), 0)) {
			balance->new_covered = balance->incoming_covered / balance->incoming_growth;
			has_handed_on = true;
		}
	}
	return has_handed_on;
}

const struct moved_to_function *caller_balance_settle(struct pool *pool,
						      const struct call_graph *graph,
						      const struct family *family, uint32_t side)
{
	uint32_t count = (uint32_t)graph->query->pairs.functions.count;
	struct moved_to_function *moved = pool_new_array(pool, struct moved_to_function, count);
	SCRATCH_POOL(scratch, pool);
	struct settlement_of_calls all = {
		scratch, graph, graph->query,
		family,	 side,	.balances = pool_new_array(scratch, struct balance, count + 1)};

	measure_functions(&all);
	measure_calls(&all);
	discount_inlined_gains(&all);
	trace_earned_gains(&all);
	sort_falls(&all);
	for (uint32_t function = 0; function < count; function++)
		settle(&all, function);
	for (int level = 0; level < MOST_LEVELS; level++)
		if (!cover_callees(&all))
			break;
	for (uint32_t function = 0; function < count; function++) {
		const struct balance *own = &all.balances[function];
		double part =
			own->incoming_growth > 0 ? own->incoming_covered / own->incoming_growth : 0;
		double rest = fmax(own->own_change - own->own_moved, 0);

		moved[function] = (struct moved_to_function){
			own->own_moved + part * fmin(rest, own->incoming_growth),
			part * fmax(own->inclusive_change, 0)};
	}
	return moved;
}
