#include "query/explain/attribution.h"

#include <math.h>

#include "query/explain/scoring.h"

/* A rival with this part of the winner's prior makes the evidence weak. */
#define LEAST_DOUBTING_PRIOR 0.5
/* A hunk goes with a charge that has CONTAINED of its cost, if that is NOTABLE_PART of the
 * charge's. */
#define CONTAINED 0.8
#define NOTABLE_PART 0.3
#define MOST_OF_VERDICT 0.5

enum {
	MOST_RIVALS = 3,
	MOST_ROUNDS = 12, /* for growth, and again for gains */
};

/*
 * A program of one hot function and few runs gives rows little to learn their noise from, while its
 * total is clearly slower. Stacks with most of that growth are then tested as the total is.
 */
struct estimate judge_stacks(const struct judged_table *functions, const struct verdict *verdict,
			     const struct weight *weights)
{
	struct estimate row = judge_row(&functions->family, 1, weights);

	if (row.significant || verdict->outcome != OUTCOME_SLOWER ||
	    row.change < MOST_OF_VERDICT * verdict->change)
		return row;
	struct estimate total = judge_total(&functions->family, 1, weights);

	return total.significant ? total : row;
}

/* One edit can both add and save, in other places, and is then charged with the net. */
static uint32_t charge_for(struct attributor *attributor, uint32_t suspect)
{
	struct attribution *result = attributor->result;

	if (attributor_charge_of(attributor, suspect) != NO_ID)
		return attributor_charge_of(attributor, suspect);
	vec_push(attributor->query->pool, &result->charges,
		 (struct charge){suspect,
				 pool_new_array(attributor->query->pool, struct weight,
						attributor->query->run_count),
				 .is_weak = scoring_is_weak(attributor, suspect)});
	return (uint32_t)result->charges.count - 1;
}

static void take(struct attributor *attributor, uint32_t suspect, uint32_t charge, id_vec *taken)
{
	size_t first = taken->count;

	attributor_add_free_classes(attributor->query->pool, attributor, suspect, taken);
	for (size_t i = first; i < taken->count; i++) {
		struct stack_class *class =
			&attributor->result->classes.list.items[taken->items[i]];

		class->charge = charge;
		weights_add(attributor->result->charges.items[charge].weights, class->weights,
			    attributor->query->run_count);
	}
}

/*
 * A new function and the edit that calls it are one change. What the call's lines cost before is
 * the old cost of both.
 */
static void take_companions(struct attributor *attributor, uint32_t chosen, uint32_t charge,
			    id_vec *taken)
{
	const struct suspect *all = attributor->suspects->list.items;
	enum line_side side = attributor_dearer_side(attributor);
	double whole = attributor_region(attributor, chosen, charge).costs[side];

	for (uint32_t id = 0; id < attributor->suspects->list.count; id++) {
		if (all[id].evidence != EVIDENCE_ON_STACK ||
		    all[id].difference == all[chosen].difference || attributor->is_companion[id])
			continue;
		double inside = attributor_region(attributor, id, charge).costs[side];

		if (inside < NOTABLE_PART * whole ||
		    inside < CONTAINED * (inside +
					  attributor_region(attributor, id, NO_ID).costs[side]))
			continue;
		take(attributor, id, charge, taken);
		attributor->is_companion[id] = true;
		vec_push(attributor->query->pool, &attributor->result->charges.items[charge].also,
			 all[id].difference);
	}
}

static bool has_id(const id_vec *ids, uint32_t wanted)
{
	vec_each (id, ids)
		if (*id == wanted)
			return true;
	return false;
}

/* A rival in the same function points to the same place, and far weaker evidence is no match. */
static bool casts_doubt(const struct suspects *suspects, const struct suspect *winner,
			const struct suspect *rival)
{
	const struct source_item *item = suspects_item_of(suspects, winner->difference);

	if (winner->evidence != EVIDENCE_IN_FUNCTION && item &&
	    item == suspects_item_of(suspects, rival->difference))
		return false;
	/* A new function and the edit that leads to it are one change. */
	if (suspects_is_new_function(suspects, winner->difference) &&
	    rival->evidence <= EVIDENCE_IN_REACH)
		return false;
	return suspect_steers(rival) || rival->prior > winner->prior * LEAST_DOUBTING_PRIOR;
}

/* A definition that is made once for each platform, or that moved, has several hunks. */
static bool define_one_name(const struct suspects *suspects, uint32_t one, uint32_t other)
{
	const struct source_item *a = suspects_item_of(suspects, one),
				 *b = suspects_item_of(suspects, other);

	return a && b && a->kind == ITEM_MACRO && b->kind == ITEM_MACRO && a->name && b->name &&
	       a->name->hash == b->name->hash;
}

/* A candidate is a rival if the charge has taken its change away. */
static void note_rivals(struct attributor *attributor, const id_vec *candidates, uint32_t id)
{
	struct charge *charge = &attributor->result->charges.items[id];
	const struct suspect *all = attributor->suspects->list.items;

	vec_each (candidate, candidates) {
		struct region lost = attributor_region(attributor, *candidate, id),
			      kept = attributor_region(attributor, *candidate, NO_ID);
		uint32_t difference = all[*candidate].difference;

		if (fabs(lost.costs[LINE_NEW] - lost.costs[LINE_OLD]) <
			    fabs(kept.costs[LINE_NEW] - kept.costs[LINE_OLD]) ||
		    difference == all[charge->suspect].difference ||
		    define_one_name(attributor->suspects, difference,
				    all[charge->suspect].difference) ||
		    has_id(&charge->also, difference) || has_id(&charge->rivals, difference) ||
		    charge->rivals.count == MOST_RIVALS)
			continue;
		vec_push(attributor->query->pool, &charge->rivals, difference);
		charge->is_weak |=
			casts_doubt(attributor->suspects, &all[charge->suspect], &all[*candidate]);
	}
}

/* An edit that steers may have made the code of several charges run, and is a rival of each. */
static void share_steering_rivals(struct attributor *attributor, id_vec *steering, id_vec *rivals,
				  uint32_t id)
{
	const struct suspect *all = attributor->suspects->list.items;
	enum line_side side = attributor_dearer_side(attributor);
	double whole =
		attributor_region(attributor, attributor->result->charges.items[id].suspect, id)
			.costs[side];

	vec_each (rival, rivals)
		if (suspect_steers(&all[*rival]) && !has_id(steering, *rival))
			vec_push(attributor->query->pool, steering, *rival);
	vec_each (rival, steering)
		if (attributor_region(attributor, *rival, id).costs[side] > CONTAINED * whole)
			vec_push(attributor->query->pool, rivals, *rival);
}

struct attribution attribute(const struct suspects *suspects, const struct judged_table *functions,
			     const struct verdict *verdict)
{
	const struct query *query = suspects->edits->query;
	struct attribution result = {
		.classes = stack_classes_build(suspects,
					       exp(judge_noise(query, 1)->machine_log_scale))};
	struct attributor attributor = attributor_create(suspects, functions, verdict, &result);

	for (int direction = 1; direction >= -1; direction -= 2) {
		id_vec steering = {0};

		attributor.direction = direction;
		for (int round = 0; round < MOST_ROUNDS; round++) {
			id_vec taken = {0}, rivals = {0};
			uint32_t suspect = scoring_likeliest(&attributor, &rivals);

			if (suspect == NO_ID)
				break;
			uint32_t charge = charge_for(&attributor, suspect);

			take(&attributor, suspect, charge, &taken);
			take_companions(&attributor, suspect, charge, &taken);
			if (result.charges.items[charge].suspect == suspect) {
				share_steering_rivals(&attributor, &steering, &rivals, charge);
				note_rivals(&attributor, &rivals, charge);
			}
			result.charges.items[charge].change +=
				attributor_settle(&attributor, &taken, true).change;
			attributor.greatest = fmax(attributor.greatest,
						   fabs(result.charges.items[charge].change));
		}
	}
	return result;
}
