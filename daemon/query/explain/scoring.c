#include "query/explain/scoring.h"

#include <math.h>

#include "base/job.h"
#include "query/explain/code_change.h"

enum {
	MOST_CONTENDERS = 64 /* bounds the work of a round */
};

/*
 * Of two counts against their being equal. For one amount of growth it is greatest where little was
 * before, and so prefers an edit that fits the growth closely to one near the root, which holds the
 * growth and all else.
 */
static double log_likelihood_ratio(double lesser, double change)
{
	double greater = lesser + change, mean = lesser + change / 2;

	return change > 0 ? greater * log(greater / mean) +
				    (lesser > 0 ? lesser * log(lesser / mean) : 0)
			  : 0;
}

static struct assessment score(const struct attributor *attributor, uint32_t id,
			       struct region region, double change, unsigned doubts)
{
	double old = region.costs[LINE_OLD], new = region.costs[LINE_NEW];
	double lesser = fmax(old, new) - change;
	struct assessment result = {id,
				    doubts,
				    {old, new},
				    change,

				    .log_likelihood_ratio = log_likelihood_ratio(lesser, change),
				    .depth = 1 - WORTH_OF_DEPTH * (1 - region.depth / (old + new))};

	result.score = plausibility_of(attributor->suspects->list.items[id].evidence, doubts) *
		       result.log_likelihood_ratio * result.depth;
	return result;
}

static bool follows_scale(const struct attributor *attributor, const double costs[2])
{
	const struct noise *noise = judge_noise(attributor->query, 1);

	return noise->scale_cause == SCALE_OF_PROGRAM &&
	       fabs(log(costs[LINE_NEW] / costs[LINE_OLD] / noise->scale)) <
		       fabs(log(noise->scale)) / 2;
}

/* Where code that nothing touched changed alike, as with a larger input, no suspect is why. */
static bool scaled_like_the_rest(const struct attributor *attributor, const id_vec *classes,
				 struct region region)
{
	const struct stack_classes *all = &attributor->result->classes;
	double rest[] = {all->untouched[LINE_OLD], all->untouched[LINE_NEW]};

	vec_each (id, classes)
		for (int side = LINE_OLD; side <= LINE_NEW && !all->list.items[*id].is_touched;
		     side++)
			rest[side] -= all->list.items[*id].costs[side];
	return rest[LINE_OLD] > NOTABLE_PART * judge_base(attributor->query) &&
	       follows_scale(attributor, region.costs) && follows_scale(attributor, rest);
}

/* If the lines of its function that an edit cannot reach changed alike, that is only called more.
 */
static bool is_only_called_more(const struct attributor *attributor, const struct suspect *suspect)
{
	uint32_t reach =
		suspects_of_edit(attributor->suspects, suspect->difference, EVIDENCE_REACH);
	uint32_t function =
		suspects_of_edit(attributor->suspects, suspect->difference, EVIDENCE_FUNCTION);

	if ((suspect->evidence != EVIDENCE_OWN_LINES && suspect->evidence != EVIDENCE_REACH) ||
	    reach == NO_ID || function == NO_ID)
		return false;

	struct region own = attributor_region(attributor, reach, NO_ID),
		      rest = attributor_region(attributor, function, NO_ID);

	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		rest.costs[side] -= own.costs[side];
	return attributor_changed_alike(rest.costs, own.costs);
}

struct code_verdict {
	bool is_same;	   /* in every host that was looked at */
	bool is_all_other; /* likewise, as far as can be told */
};

static struct code_verdict compare_code(const struct suspects *suspects,
					const struct suspect *suspect)
{
	size_t hosts = 0, same = 0, differing = 0;

	for (; hosts < SUSPECT_SITES && suspect->sites[hosts] != NO_ID; hosts++) {
		enum machine_code code = machine_code_compare(
			suspects->edits->query, 1,
			suspects->sites.list.items[suspect->sites[hosts]].host);

		same += code == MACHINE_CODE_SAME;
		differing += code == MACHINE_CODE_DIFFERS;
	}
	return (struct code_verdict){same == hosts, differing && !same};
}

/* A closer look, which can only lower the score. */
static struct assessment examine(struct attributor *attributor, uint32_t id)
{
	SCRATCH_POOL(scratch, attributor->query->pool);
	const struct suspect *suspect = &attributor->suspects->list.items[id];
	const struct evidence_rule *rule = &evidence_rules[suspect->evidence];
	struct region region = attributor_region(attributor, id, NO_ID);
	struct weight *sum = pool_new_array(scratch, struct weight, attributor->query->run_count);
	id_vec classes = {0};

	attributor_add_free_classes(scratch, attributor, id, &classes);
	vec_each (class, &classes)
		weights_add(sum, attributor->result->classes.list.items[*class].weights,
			    attributor->query->run_count);

	struct settlement settled = attributor_settle(attributor, &classes, false);
	struct estimate estimate = judge_stacks(attributor->functions, attributor->verdict, sum);
	double change = fmin(attributor->direction * settled.change,
			     fabs(region.costs[LINE_NEW] - region.costs[LINE_OLD]));
	double clarity = fmin(change, attributor->direction * estimate.change) /
			 (estimate.margin + settled.error);
	bool is_seen = change >= attributor->least && clarity >= CONTENDER;
	struct code_verdict code = is_seen && (rule->changes_code || rule->is_of_build)
					   ? compare_code(attributor->suspects, suspect)
					   : (struct code_verdict){0};
	struct assessment result = score(
		attributor, id, region, change,
		suspect->doubts | doubt_if(code.is_same, DOUBT_SAME_CODE) |
			doubt_if(is_only_called_more(attributor, suspect), DOUBT_CALLED_MORE));

	result.clarity = clarity;
	if (change < attributor->least)
		result.objection = "the cost only moved there";
	else if (!is_seen)
		result.objection = "the change is within noise";
	else if (rule->is_of_build && (rule->is_weak ? !code.is_all_other : code.is_same))
		result.objection = "the machine code is not seen to differ";
	else if (scaled_like_the_rest(attributor, &classes, region))
		result.objection = "code that no edit affects changed by the same factor";
	return result;
}

static int compare_assessments(const void *left, const void *right)
{
	const struct assessment *a = left, *b = right;

	if (!a->objection != !b->objection)
		return a->objection ? 1 : -1;
	return a->score != b->score ? COMPARE(b->score, a->score) : COMPARE(a->suspect, b->suspect);
}

/* The most that each suspect can score. */
static assessment_vec bounds_of(struct pool *pool, const struct attributor *attributor)
{
	assessment_vec bounds = {0};

	for (uint32_t id = 0; id < attributor->suspects->list.count; id++) {
		struct region region = attributor_region(attributor, id, NO_ID);
		double change =
			attributor->direction * (region.costs[LINE_NEW] - region.costs[LINE_OLD]);

		job_poll();
		if (change >= attributor->least)
			vec_push(pool, &bounds,
				 score(attributor, id, region, change,
				       attributor->suspects->list.items[id].doubts));
	}
	vec_sort(&bounds, compare_assessments);
	return bounds;
}

/* If not, then whatever calls the function made it run, and is the one cause of all that it calls.
 */
static bool ran_on_both_sides(const struct attributor *attributor, const struct suspect *suspect)
{
	uint32_t function =
		suspects_of_edit(attributor->suspects, suspect->difference, EVIDENCE_FUNCTION);

	return function != NO_ID && attributor_region(attributor, function, NO_ID)
						    .costs[!attributor_dearer_side(attributor)] > 0;
}

/*
 * Several edits can each have a part of the change that a wider suspect has in all, and together
 * fit it better. Returns the best of them if so, and else the leader.
 */
static const struct assessment *challenge(const struct attributor *attributor,
					  const assessment_vec *contest)
{
	SCRATCH_POOL(scratch, attributor->query->pool);
	bool *is_contested = pool_new_array(scratch, bool, attributor->result->classes.list.count);
	enum line_side side = attributor_dearer_side(attributor);
	const struct assessment *leader = contest->items, *best = NULL;
	double joint = 0;

	vec_each (member, attributor_members(attributor, leader->suspect))
		is_contested[member->class] = attributor_class(attributor, member)->charge == NO_ID;
	vec_each (other, contest) {
		const struct suspect *suspect = &attributor->suspects->list.items[other->suspect];
		double inside = 0;

		if (other == leader || other->objection ||
		    suspect->evidence != EVIDENCE_OWN_LINES ||
		    !ran_on_both_sides(attributor, suspect))
			continue;
		vec_each (member, attributor_members(attributor, other->suspect))
			inside += is_contested[member->class] *
				  attributor_class(attributor, member)->costs[side];
		if (inside < CONTAINED * other->costs[side])
			continue;
		vec_each (member, attributor_members(attributor, other->suspect))
			is_contested[member->class] = false;
		joint += other->score;
		best = best ? best : other;
	}
	return joint > leader->score ? best : leader;
}

const struct assessment *scoring_likeliest(struct attributor *attributor, assessment_vec *contest)
{
	SCRATCH_POOL(scratch, attributor->query->pool);
	assessment_vec bounds = bounds_of(scratch, attributor);
	double best = 0, clearest = 0;
	size_t contenders = 0;

	vec_each (bound, &bounds) {
		if (bound->score < LEAST_SCORE * best || contenders == MOST_CONTENDERS)
			break;
		job_poll();
		vec_push(attributor->query->pool, contest, examine(attributor, bound->suspect));
		if (vec_last(contest)->objection)
			continue;
		contenders++;
		best = fmax(best, vec_last(contest)->score);
		clearest = fmax(clearest, vec_last(contest)->clarity);
	}
	vec_sort(contest, compare_assessments);
	if (clearest >= (attributor->verdict->outcome == OUTCOME_SAME ? 1 : NEARLY_SIGNIFICANT))
		return challenge(attributor, contest);
	vec_each (assessment, contest)
		if (!assessment->objection)
			assessment->objection = "the change is within noise";
	return NULL;
}
