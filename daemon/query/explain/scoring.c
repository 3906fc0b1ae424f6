#include "query/explain/scoring.h"

#include <math.h>

#include "base/job.h"
#include "query/compare.h"

/* The first change to be charged need not be significant, if it has this part of the margin. */
#define NEARLY_SIGNIFICANT 0.8
/* This part of the margin is enough to add to a cause that is known. */
#define MORE_OF_A_CAUSE 0.6
/*
 * Once any suspect has shown that there is a change, one with this part of what it needs may take
 * it. Otherwise the noisier stacks of the right suspect would leave the change to a wrong one.
 */
#define CONTENDER 0.55
/* A factor of the prior. */
#define NAME_IN_IDLE_CODE 0.4
/*
 * A suspect at the root loses this part of its score to one at the tip: the first if its stacks are
 * all new, and the second if they cost nearly as much before, as those of any caller do.
 */
#define WORTH_OF_DEPTH_IF_NEW 0.25
#define WORTH_OF_DEPTH_IF_OLD 0.85
/* A suspect with this part of the winner's score is a rival. */
#define CLOSE_SCORE 0.75
/* So is one with this part, if it steers the winner's code and has this factor of its change. */
#define CLOSE_SCORE_IF_STEERING 0.35
#define NOTABLY_MORE 1.15
/* A part of the depth of a suspect's stacks. */
#define NEAR_ROOT 0.5
/* Parts of a suspect's cost, and of the total. */
#define MOSTLY 0.6
#define NEARLY_ALL 0.85
/* A factor of a suspect's change. */
#define MUCH_MORE 1.3
/* Evidence with a lower plausibility is worded as weak. */
#define LEAST_STRONG 0.25
/* Side effects are easily linked to something, so weak evidence needs this part of the greatest
 * charge. */
#define LEAST_WEAK_PART 0.5

enum {
	MOST_CANDIDATES = 32 /* for being a rival */
};

struct scored_suspect {
	uint32_t suspect;
	double score;
};

typedef VEC(struct scored_suspect) scored_vec;

enum scaling {
	STANDS_OUT,
	SCALED_LIKE_THE_REST,
	SCALED_WITH_NOTHING_BESIDE,
};

/*
 * The log-likelihood ratio of two counts against their being equal. For one amount of growth it is
 * greatest where little was before, and so prefers an edit that fits the growth closely to one near
 * the root, which holds the growth and all else.
 */
static double clarity(double lesser, double change)
{
	double greater = lesser + change, mean = lesser + change / 2;

	return change > 0 ? greater * log(greater / mean) +
				    (lesser > 0 ? lesser * log(lesser / mean) : 0)
			  : 0;
}

static double score_of(struct region region, double change, double plausibility)
{
	double old = region.costs[LINE_OLD], new = region.costs[LINE_NEW];
	double lesser = fmax(old, new) - change;
	double worth = WORTH_OF_DEPTH_IF_NEW +
		       (WORTH_OF_DEPTH_IF_OLD - WORTH_OF_DEPTH_IF_NEW) * lesser / fmax(old, new);

	return plausibility * clarity(lesser, change) *
	       (1 - worth * (1 - region.depth / (old + new)));
}

static struct estimate judge_classes(struct pool *pool, const struct attributor *attributor,
				     const id_vec *classes)
{
	struct weight *sum = pool_new_array(pool, struct weight, attributor->query->run_count);

	vec_each (id, classes)
		weights_add(sum, attributor->result->classes.list.items[*id].weights,
			    attributor->query->run_count);
	return judge_stacks(attributor->functions, attributor->verdict, sum);
}

static bool follows_scale(const struct attributor *attributor, double old, double new)
{
	const struct noise *noise = judge_noise(attributor->query, 1);

	return noise->scale_cause == SCALE_OF_PROGRAM &&
	       fabs(log(new / old / noise->scale)) < fabs(log(noise->scale)) / 2;
}

/* Where everything changed alike, as with a larger input, only a suspect that has it all can be
 * why. */
static enum scaling scaling_of(const struct attributor *attributor, struct region region)
{
	double old = compare_cost(attributor->query, 0, attributor->functions->sum);
	double new = compare_cost(attributor->query, 1, attributor->functions->sum);

	if (!follows_scale(attributor, region.costs[LINE_OLD], region.costs[LINE_NEW]))
		return STANDS_OUT;
	if (region.costs[LINE_NEW] > NEARLY_ALL * new)
		return SCALED_WITH_NOTHING_BESIDE;
	return follows_scale(attributor, old - region.costs[LINE_OLD], new - region.costs[LINE_NEW])
		       ? SCALED_LIKE_THE_REST
		       : STANDS_OUT;
}

/* A name can make a function dearer, but seldom makes it run. */
static double idleness_factor(const struct suspect *suspect, struct region region)
{
	bool is_by_function = suspect->evidence >= EVIDENCE_USED_IN_CODE &&
			      suspect->evidence <= EVIDENCE_CALLED_BESIDE;
	double old = region.costs[LINE_OLD], new = region.costs[LINE_NEW];

	return is_by_function && fmin(old, new) < IDLE_PART * fmax(old, new) ? NAME_IN_IDLE_CODE
									     : 1;
}

static bool is_weak(const struct attributor *attributor, uint32_t id)
{
	const struct suspect *suspect = &attributor->suspects->list.items[id];
	struct region region = attributor_region(attributor, id, NO_ID);
	/* Whatever the causes before it left over lies below an edit near the root. */
	bool takes_leftovers =
		attributor->result->charges.count && suspect->evidence != EVIDENCE_ON_STACK &&
		region.depth < NEAR_ROOT * (region.costs[LINE_OLD] + region.costs[LINE_NEW]);

	return evidence_rules[suspect->evidence].is_weak || takes_leftovers ||
	       attributor->plausibility[id] * idleness_factor(suspect, region) < LEAST_STRONG;
}

/* An edit that was already blamed in a function accounts for that function's other machine code. */
static bool is_accounted_for(const struct attributor *attributor, const struct suspect *suspect)
{
	const struct suspects *suspects = attributor->suspects;
	const struct stack_site *sites = suspects->sites->list.items;

	if (suspect->evidence != EVIDENCE_RECOMPILED &&
	    suspect->evidence != EVIDENCE_UNIT_RECOMPILED)
		return false;
	vec_each (charge, &attributor->result->charges) {
		const struct suspect *blamed = &suspects->list.items[charge->suspect];

		if (blamed->difference < suspects->hunk_count &&
		    sites[blamed->sites[0]].host == sites[suspect->sites[0]].host)
			return true;
	}
	return false;
}

/* The score after a closer look, which can only lower it: 0 below `part` of the change needed. */
static double examine(struct attributor *attributor, uint32_t id, double part)
{
	SCRATCH_POOL(scratch, attributor->query->pool);
	const struct suspect *suspect = &attributor->suspects->list.items[id];
	struct region region = attributor_region(attributor, id, NO_ID);
	enum scaling scaling = scaling_of(attributor, region);
	id_vec classes = {0};

	job_poll();
	attributor_add_free_classes(scratch, attributor, id, &classes);

	struct settlement settled = attributor_settle(attributor, &classes, false);
	double change = fmin(attributor->direction * settled.change,
			     fabs(region.costs[LINE_NEW] - region.costs[LINE_OLD]));
	struct estimate estimate = judge_classes(scratch, attributor, &classes);
	bool is_known = attributor_charge_of(attributor, id) != NO_ID;
	bool is_first =
		!attributor->result->charges.count && attributor->verdict->outcome != OUTCOME_SAME;
	double needed = (estimate.margin + settled.error) * (is_known	? MORE_OF_A_CAUSE
							     : is_first ? NEARLY_SIGNIFICANT
									: 1);

	if (change < attributor->least || is_accounted_for(attributor, suspect) ||
	    fmin(change, attributor->direction * estimate.change) < part * needed ||
	    scaling == SCALED_LIKE_THE_REST ||
	    (scaling != STANDS_OUT && !evidence_rules[suspect->evidence].can_scale_all))
		return 0;
	if (isnan(attributor->plausibility[id]))
		attributor->plausibility[id] = suspect_plausibility(attributor->suspects, suspect);
	if (!is_known && is_weak(attributor, id) &&
	    (change < LEAST_WEAK_PART * attributor->greatest ||
	     attributor->verdict->outcome == OUTCOME_SAME))
		return 0;
	return score_of(region, change,
			attributor->plausibility[id] * idleness_factor(suspect, region));
}

static int compare_scores(const void *left, const void *right)
{
	const struct scored_suspect *a = left, *b = right;

	return a->score != b->score ? COMPARE(b->score, a->score) : COMPARE(a->suspect, b->suspect);
}

/*
 * One edit is often made in many places. None of them has as much of the change as a wider suspect
 * has, but together they can fit it better. Returns the best of them if so, and else the winner.
 */
static uint32_t challenge(struct attributor *attributor, const scored_vec *bounds,
			  struct scored_suspect winner)
{
	SCRATCH_POOL(scratch, attributor->query->pool);
	bool *is_contested = pool_new_array(scratch, bool, attributor->result->classes.list.count);
	enum line_side side = attributor_dearer_side(attributor);
	struct scored_suspect best = {winner.suspect, 0};
	double joint = 0;

	vec_each (member, attributor_members(attributor, winner.suspect))
		is_contested[member->class] = attributor_class(attributor, member)->charge == NO_ID;
	vec_each (bound, bounds) {
		double inside = 0;

		if (attributor->suspects->list.items[bound->suspect].evidence !=
			    EVIDENCE_ON_STACK ||
		    bound->suspect == winner.suspect)
			continue;
		vec_each (member, attributor_members(attributor, bound->suspect))
			inside += is_contested[member->class]
					  ? attributor_class(attributor, member)->costs[side]
					  : 0;

		double score =
			inside > MOSTLY * attributor_region(attributor, bound->suspect, NO_ID)
							.costs[side]
				? examine(attributor, bound->suspect, CONTENDER)
				: 0;

		if (score <= 0)
			continue;
		vec_each (member, attributor_members(attributor, bound->suspect))
			is_contested[member->class] = false;
		joint += score;
		best = score > best.score ? (struct scored_suspect){bound->suspect, score} : best;
	}
	return joint > winner.score ? best.suspect : winner.suspect;
}

static double settled_change_of(struct attributor *attributor, uint32_t suspect)
{
	SCRATCH_POOL(scratch, attributor->query->pool);
	id_vec classes = {0};

	attributor_add_free_classes(scratch, attributor, suspect, &classes);
	return attributor->direction * attributor_settle(attributor, &classes, false).change;
}

/*
 * Samples do not tell code that became dearer from code that runs more often. If more than the
 * winner's stacks grew under one condition, an edit that steers it may be why all of them did.
 */
static bool may_run_it_more(struct attributor *attributor, uint32_t suspect, double winner_change)
{
	return suspect_steers(&attributor->suspects->list.items[suspect]) &&
	       settled_change_of(attributor, suspect) > NOTABLY_MORE * winner_change;
}

static void find_rivals(struct attributor *attributor, const scored_vec *bounds, uint32_t winner,
			id_vec *rivals)
{
	double best = examine(attributor, winner, CONTENDER);
	double winner_change = settled_change_of(attributor, winner);

	vec_each (bound, bounds) {
		if (bound->score < CLOSE_SCORE_IF_STEERING * best ||
		    rivals->count == MOST_CANDIDATES)
			break;
		double least = best * (may_run_it_more(attributor, bound->suspect, winner_change)
					       ? CLOSE_SCORE_IF_STEERING
					       : CLOSE_SCORE);

		if (bound->score >= least && bound->suspect != winner &&
		    examine(attributor, bound->suspect, CONTENDER) >= least)
			vec_push(attributor->query->pool, rivals, bound->suspect);
	}
}

static struct scored_suspect best_of(struct attributor *attributor, const scored_vec *bounds,
				     double part)
{
	struct scored_suspect best = {NO_ID, 0};

	vec_each (bound, bounds) {
		double score =
			bound->score > best.score ? examine(attributor, bound->suspect, part) : 0;

		if (score > best.score)
			best = (struct scored_suspect){bound->suspect, score};
	}
	return best;
}

static double change_of(const struct attributor *attributor, uint32_t suspect)
{
	struct region region = attributor_region(attributor, suspect, NO_ID);

	return attributor->direction * (region.costs[LINE_NEW] - region.costs[LINE_OLD]);
}

/* An edit that calls several new functions is one cause, and they are not one each. */
static uint32_t wider_caller(const struct attributor *attributor, uint32_t winner,
			     const id_vec *rivals)
{
	const struct suspect *all = attributor->suspects->list.items;

	if (suspects_is_new_function(attributor->suspects, all[winner].difference))
		vec_each (rival, rivals)
			if (all[*rival].evidence == EVIDENCE_ON_STACK &&
			    change_of(attributor, *rival) >
				    MUCH_MORE * change_of(attributor, winner))
				return *rival;
	return winner;
}

uint32_t scoring_likeliest(struct attributor *attributor, id_vec *rivals)
{
	SCRATCH_POOL(scratch, attributor->query->pool);
	scored_vec bounds = {0};

	for (uint32_t id = 0; id < attributor->suspects->list.count; id++) {
		struct region region = attributor_region(attributor, id, NO_ID);
		double change = change_of(attributor, id);

		job_poll();
		if (change >= attributor->least)
			vec_push(scratch, &bounds,
				 (struct scored_suspect){
					 id, score_of(region, change,
						      attributor->suspects->list.items[id].prior)});
	}
	vec_sort(&bounds, compare_scores);
	if (best_of(attributor, &bounds, 1).suspect == NO_ID)
		return NO_ID;

	struct scored_suspect best = best_of(attributor, &bounds, CONTENDER);

	best.suspect = challenge(attributor, &bounds, best);
	find_rivals(attributor, &bounds, best.suspect, rivals);
	return wider_caller(attributor, best.suspect, rivals);
}

bool scoring_is_weak(const struct attributor *attributor, uint32_t suspect)
{
	enum evidence evidence = attributor->suspects->list.items[suspect].evidence;

	/* Only a build or a binary is known to touch everything. */
	return is_weak(attributor, suspect) ||
	       (evidence != EVIDENCE_FLAGS && evidence != EVIDENCE_BINARY &&
		scaling_of(attributor, attributor_region(attributor, suspect, NO_ID)) !=
			STANDS_OUT);
}
