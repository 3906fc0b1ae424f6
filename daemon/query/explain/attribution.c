#include "query/explain/attribution.h"

#include <math.h>

#include "base/job.h"
#include "query/explain/scoring.h"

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

static bool has_id(const id_vec *ids, uint32_t wanted)
{
	vec_each (id, ids)
		if (*id == wanted)
			return true;
	return false;
}

/*
 * A new function and the edit that calls it are one change. What the call's lines cost before is
 * the old cost of both.
 */
static void take_companions(struct attributor *attributor, uint32_t id, id_vec *taken)
{
	struct charge *charge = &attributor->result->charges.items[id];
	const struct suspect *all = attributor->suspects->list.items;
	enum line_side side = attributor_dearer_side(attributor);
	double whole = attributor_region(attributor, charge->suspect, id).costs[side];

	for (uint32_t other = 0; other < attributor->suspects->list.count; other++) {
		job_poll();
		if (all[other].evidence != EVIDENCE_OWN_LINES ||
		    attributor_charge_of(attributor, other) != NO_ID)
			continue;
		double inside = attributor_region(attributor, other, id).costs[side],
		       outside = attributor_region(attributor, other, NO_ID).costs[side];

		if (inside <= NOTABLE_PART * whole || inside < CONTAINED * (inside + outside))
			continue;
		take(attributor, other, id, taken);
		vec_push(attributor->query->pool, &charge->also, all[other].difference);
	}
}

static void add_rival(struct pool *pool, struct charge *charge, uint32_t difference)
{
	if (!has_id(&charge->also, difference) && !has_id(&charge->rivals, difference) &&
	    charge->rivals.count < MOST_RIVALS)
		vec_push(pool, &charge->rivals, difference);
}

/* A new function and the edit that leads to it are one change. */
static bool leads_to_new_function(const struct suspects *suspects, const struct suspect *rival,
				  const struct suspect *winner)
{
	return difference_is_only_on(difference_of(suspects, winner), LINE_NEW) &&
	       (rival->evidence == EVIDENCE_OWN_LINES || rival->evidence == EVIDENCE_REACH);
}

static double change_in(struct region region)
{
	return region.costs[LINE_NEW] - region.costs[LINE_OLD];
}

/* A suspect that scored nearly as well, or fitted as well, is a rival, if the charge has taken its
 * change away. */
static void note_rivals(struct attributor *attributor, uint32_t id, const struct assessment *best)
{
	const struct suspects *suspects = attributor->suspects;
	struct charge *charge = &attributor->result->charges.items[id];
	const struct suspect *winner = &suspects->list.items[charge->suspect];

	vec_each (other, &charge->contest) {
		const struct suspect *rival = &suspects->list.items[other->suspect];

		if (other->objection || rival->difference == winner->difference ||
		    rival->evidence == EVIDENCE_RECOMPILED)
			continue;

		double lost = change_in(attributor_region(attributor, other->suspect, id)) /
			      (other->costs[LINE_NEW] - other->costs[LINE_OLD]);
		/* Whatever holds the winner's own lines fits as well, if those have all the change.
		 */
		bool fits_as_well =
			other->log_likelihood_ratio * other->depth >=
				best->log_likelihood_ratio * best->depth &&
			(winner->evidence != EVIDENCE_OWN_LINES || other->depth > best->depth);

		if (!(other->score >= CLOSE_SCORE * best->score && lost >= 1 - lost) &&
		    !(fits_as_well && lost >= CONTAINED))
			continue;
		add_rival(suspects->pool, charge, rival->difference);
		charge->is_weak |= !leads_to_new_function(suspects, rival, winner);
	}
}

/*
 * Samples do not tell code that became dearer from code that runs more often. If the rest under a
 * condition grew as well, a difference that steers it may be why all of it did.
 */
static void note_steering_rivals(struct attributor *attributor, uint32_t id)
{
	const struct suspects *suspects = attributor->suspects;
	struct charge *charge = &attributor->result->charges.items[id];
	struct region own = attributor_region(attributor, charge->suspect, id);

	for (uint32_t other = 0; other < suspects->list.count; other++) {
		const struct suspect *rival = &suspects->list.items[other];

		if (!evidence_rules[rival->evidence].steers ||
		    attributor_charge_of(attributor, other) != NO_ID)
			continue;
		job_poll();

		struct region inside = attributor_region(attributor, other, id), rest = {0};

		vec_each (member, attributor_members(attributor, other))
			for (int side = LINE_OLD; side <= LINE_NEW; side++)
				if (attributor_class(attributor, member)->charge != id)
					rest.costs[side] +=
						attributor_class(attributor, member)->costs[side];
		if (inside.costs[LINE_NEW] < CONTAINED * own.costs[LINE_NEW] ||
		    !attributor_changed_alike(rest.costs, own.costs))
			continue;
		add_rival(suspects->pool, charge, rival->difference);
		charge->is_weak = true;
	}
}

/* False if no suspect fits. One edit can both add and save, and is then charged with the net. */
static bool charge_likeliest(struct attributor *attributor)
{
	struct attribution *result = attributor->result;
	struct pool *pool = attributor->query->pool;
	assessment_vec contest = {0};
	const struct assessment *winner = scoring_likeliest(attributor, &contest);
	id_vec taken = {0};

	if (!winner) {
		result->last_contest = attributor->direction > 0 ? contest : result->last_contest;
		return false;
	}

	uint32_t id = attributor_charge_of(attributor, winner->suspect);
	bool is_new = id == NO_ID;

	if (is_new) {
		id = (uint32_t)result->charges.count;
		vec_push(pool, &result->charges,
			 (struct charge){
				 winner->suspect,
				 pool_new_array(pool, struct weight, attributor->query->run_count),
				 .is_weak = is_weak_evidence(
					 attributor->suspects->list.items[winner->suspect].evidence,
					 winner->doubts),
				 .contest = contest});
	}
	take(attributor, winner->suspect, id, &taken);
	if (is_new) {
		take_companions(attributor, id, &taken);
		note_rivals(attributor, id, winner);
	}
	result->charges.items[id].change += attributor_settle(attributor, &taken, true).change;
	return true;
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
		attributor.direction = direction;
		for (int round = 0; round < MOST_ROUNDS && charge_likeliest(&attributor); round++)
			continue;
	}
	for (uint32_t id = 0; id < result.charges.count; id++)
		if (result.charges.items[id].change > 0)
			note_steering_rivals(&attributor, id);
	return result;
}
