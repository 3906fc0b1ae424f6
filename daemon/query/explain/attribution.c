#include "query/explain/attribution.h"

#include <math.h>

#include "base/job.h"
#include "query/compare.h"

/* A smaller change, as a fraction of the old total, is charged to nobody. */
#define LEAST_CHANGE 0.008
/* The first change to be charged need not be significant, if it has this part of the margin. */
#define NEARLY_SIGNIFICANT 0.8
/* This part of it is enough to add to a cause that is known. */
#define MORE_OF_A_CAUSE 0.6
/*
 * A suspect at the root loses this part of its score to one at the tip: the first if its stacks are
 * all new, and the second if they cost nearly as much before, as those of any caller do.
 */
#define WORTH_OF_DEPTH_IF_NEW 0.25
#define WORTH_OF_DEPTH_IF_OLD 0.85
/* A suspect with this part of the winner's score is a rival, and with this part of its prior it
 * makes the evidence weak. */
#define CLOSE_SCORE 0.75
#define LEAST_DOUBTING_PRIOR 0.5
/* A hunk goes with a charge if this part of what it still costs is in it... */
#define CONTAINED 0.8
/* ...and that is this part of the charge's new cost. */
#define NOTABLE_PART 0.3
/* Parts of a suspect's cost, and of the total. */
#define MOSTLY 0.6
#define NEARLY_ALL 0.85
/* Evidence with a lower plausibility is worded as weak. */
#define LEAST_STRONG 0.25
/* Side effects of a cause are easily linked to something, so weak evidence needs this part of it.
 */
#define LEAST_WEAK_PART 0.5

enum {
	MOST_RIVALS = 3,
	MOST_CANDIDATES = 32, /* for being a rival */
	MOST_ROUNDS = 12,     /* for growth, and again for gains */
};

struct scored_suspect {
	uint32_t suspect;
	double score;
};

typedef VEC(struct scored_suspect) scored_vec;

struct attributor {
	const struct suspects *suspects;
	const struct query *query;
	const struct judged_table *functions;
	const struct verdict *verdict;
	struct attribution *result;
	double direction;	/* 1 while growth is charged, and -1 for gains */
	double least, greatest; /* the least change that is charged, and the greatest so far */
	/* By function: the most that suspects may still be charged for its rise and its fall. */
	double *room[2];
	double *errors;	      /* by function: the standard error of its change */
	double *changes;      /* by function; zero between uses */
	double *plausibility; /* by suspect; NAN until the machine code is looked at */
	bool *is_companion;   /* by suspect */
};

enum scaling {
	STANDS_OUT,
	SCALED_LIKE_THE_REST,
	SCALED_WITH_NOTHING_BESIDE,
};

struct settlement {
	double change;
	double error; /* of the limits that it was cut to */
};

struct region {
	double costs[2], depth;
};

static struct stack_class *class_of(const struct attributor *attributor,
				    const struct class_member *member)
{
	return &attributor->result->classes.list.items[member->class];
}

static const member_vec *members_of(const struct attributor *attributor, uint32_t suspect)
{
	return &attributor->result->classes.of_suspect[suspect];
}

/* Of the suspect's stacks that have this charge, or with NO_ID none. */
static struct region region_of(const struct attributor *attributor, uint32_t suspect,
			       uint32_t charge)
{
	struct region region = {0};

	vec_each (member, members_of(attributor, suspect)) {
		const struct stack_class *class = class_of(attributor, member);

		if (class->charge != charge)
			continue;
		region.costs[LINE_OLD] += class->costs[LINE_OLD];
		region.costs[LINE_NEW] += class->costs[LINE_NEW];
		region.depth += member->depth * (class->costs[LINE_OLD] + class->costs[LINE_NEW]);
	}
	return region;
}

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

/*
 * Code that is rewritten takes its old cost with it to lines that had none. So for each function,
 * no more counts than it changed in all.
 */
static struct settlement settle_changes(struct attributor *attributor, const id_vec *classes,
					bool uses_room)
{
	const struct stack_class *all = attributor->result->classes.list.items;
	double sum = 0, excess = 0, variance = 0;

	vec_each (id, classes)
		attributor->changes[all[*id].victim] +=
			all[*id].costs[LINE_NEW] - all[*id].costs[LINE_OLD];
	vec_each (id, classes) {
		double *change = &attributor->changes[all[*id].victim];
		double *room = &attributor->room[*change > 0][all[*id].victim];
		double size = fabs(*change),
		       error = fmin(attributor->errors[all[*id].victim], size);
		/* Noise that went the other way counts too, or the sum would be of one side of it.
		 */
		double counted = fmin(size, fmax(*room, -error)), sign = copysign(1, *change);

		sum += sign * counted;
		excess += sign * (size - counted);
		variance += counted < size ? pow(error, 2) : 0;
		*room -= uses_room ? counted : 0;
		*change = 0;
	}
	/* The limits are noisy too, and so some of the excess is allowed. */
	return (struct settlement){sum + copysign(fmin(fabs(excess), sqrt(variance)), excess),
				   sqrt(variance)};
}

static void add_free_classes(struct pool *pool, const struct attributor *attributor,
			     uint32_t suspect, id_vec *classes)
{
	vec_each (member, members_of(attributor, suspect))
		if (class_of(attributor, member)->charge == NO_ID)
			vec_push(pool, classes, member->class);
}

static struct estimate judge_classes(struct pool *pool, const struct attributor *attributor,
				     const id_vec *classes)
{
	struct weight *sum = pool_new_array(pool, struct weight, attributor->query->run_count);

	vec_each (id, classes)
		weights_add(sum, attributor->result->classes.list.items[*id].weights,
			    attributor->query->run_count);
	return judge_row(&attributor->functions->family, 1, sum);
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

/* That of the suspect's difference, or NO_ID. */
static uint32_t charge_of(const struct attributor *attributor, uint32_t suspect)
{
	const struct suspect *all = attributor->suspects->list.items;

	for (uint32_t id = 0; id < attributor->result->charges.count; id++)
		if (all[attributor->result->charges.items[id].suspect].difference ==
		    all[suspect].difference)
			return id;
	return NO_ID;
}

static bool is_weak(const struct attributor *attributor, uint32_t suspect)
{
	return evidence_rules[attributor->suspects->list.items[suspect].evidence].is_weak ||
	       attributor->plausibility[suspect] < LEAST_STRONG;
}

/* The score after a closer look, which can only lower it. */
static double examine(struct attributor *attributor, uint32_t id)
{
	SCRATCH_POOL(scratch, attributor->query->pool);
	const struct suspect *suspect = &attributor->suspects->list.items[id];
	struct region region = region_of(attributor, id, NO_ID);
	enum scaling scaling = scaling_of(attributor, region);
	id_vec classes = {0};

	job_poll();
	add_free_classes(scratch, attributor, id, &classes);

	struct settlement settled = settle_changes(attributor, &classes, false);
	double change = fmin(attributor->direction * settled.change,
			     fabs(region.costs[LINE_NEW] - region.costs[LINE_OLD]));
	struct estimate estimate = judge_classes(scratch, attributor, &classes);
	bool is_known = charge_of(attributor, id) != NO_ID;
	bool is_first =
		!attributor->result->charges.count && attributor->verdict->outcome != OUTCOME_SAME;
	double needed = (estimate.margin + settled.error) * (is_known	? MORE_OF_A_CAUSE
							     : is_first ? NEARLY_SIGNIFICANT
									: 1);

	if (change < attributor->least ||
	    fmin(change, attributor->direction * estimate.change) < needed ||
	    scaling == SCALED_LIKE_THE_REST ||
	    (scaling != STANDS_OUT && !evidence_rules[suspect->evidence].can_scale_all))
		return 0;
	if (isnan(attributor->plausibility[id]))
		attributor->plausibility[id] = suspect_plausibility(attributor->suspects, suspect);
	if (!is_known && is_weak(attributor, id) && change < LEAST_WEAK_PART * attributor->greatest)
		return 0;
	return score_of(region, change, attributor->plausibility[id]);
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
	enum line_side side = attributor->direction > 0 ? LINE_NEW : LINE_OLD;
	struct scored_suspect best = {winner.suspect, 0};
	double joint = 0;

	vec_each (member, members_of(attributor, winner.suspect))
		is_contested[member->class] = class_of(attributor, member)->charge == NO_ID;
	vec_each (bound, bounds) {
		double inside = 0;

		if (attributor->suspects->list.items[bound->suspect].evidence != EVIDENCE_ON_STACK)
			continue;
		vec_each (member, members_of(attributor, bound->suspect))
			inside += is_contested[member->class]
					  ? class_of(attributor, member)->costs[side]
					  : 0;

		double score =
			inside > MOSTLY * region_of(attributor, bound->suspect, NO_ID).costs[side]
				? examine(attributor, bound->suspect)
				: 0;

		if (score <= 0)
			continue;
		vec_each (member, members_of(attributor, bound->suspect))
			is_contested[member->class] = false;
		joint += score;
		best = score > best.score ? (struct scored_suspect){bound->suspect, score} : best;
	}
	return joint > winner.score ? best.suspect : winner.suspect;
}

static void find_rivals(struct attributor *attributor, const scored_vec *bounds, uint32_t winner,
			id_vec *rivals)
{
	double least = CLOSE_SCORE * examine(attributor, winner);

	vec_each (bound, bounds)
		if (bound->score >= least && bound->suspect != winner &&
		    rivals->count < MOST_CANDIDATES && examine(attributor, bound->suspect) >= least)
			vec_push(attributor->query->pool, rivals, bound->suspect);
}

/* `rivals` gets the suspects that score nearly as well, whichever stacks they have. */
static uint32_t likeliest(struct attributor *attributor, id_vec *rivals)
{
	SCRATCH_POOL(scratch, attributor->query->pool);
	scored_vec bounds = {0};
	struct scored_suspect best = {NO_ID, 0};

	for (uint32_t id = 0; id < attributor->suspects->list.count; id++) {
		struct region region = region_of(attributor, id, NO_ID);
		double change =
			attributor->direction * (region.costs[LINE_NEW] - region.costs[LINE_OLD]);

		job_poll();
		if (change >= attributor->least)
			vec_push(scratch, &bounds,
				 (struct scored_suspect){
					 id, score_of(region, change,
						      attributor->suspects->list.items[id].prior)});
	}
	vec_sort(&bounds, compare_scores);
	vec_each (bound, &bounds) {
		double score = bound->score > best.score ? examine(attributor, bound->suspect) : 0;

		if (score > best.score)
			best = (struct scored_suspect){bound->suspect, score};
	}
	if (best.suspect == NO_ID)
		return NO_ID;
	if (attributor->suspects->list.items[best.suspect].evidence != EVIDENCE_ON_STACK)
		best.suspect = challenge(attributor, &bounds, best);
	find_rivals(attributor, &bounds, best.suspect, rivals);
	return best.suspect;
}

/* One edit can both add and save, in other places, and is then charged with the net. */
static uint32_t charge_for(struct attributor *attributor, uint32_t suspect)
{
	struct attribution *result = attributor->result;
	const struct suspect *all = attributor->suspects->list.items;
	struct region region = region_of(attributor, suspect, NO_ID);

	if (charge_of(attributor, suspect) != NO_ID)
		return charge_of(attributor, suspect);
	vec_push(attributor->query->pool, &result->charges,
		 (struct charge){suspect,
				 pool_new_array(attributor->query->pool, struct weight,
						attributor->query->run_count),
				 .is_weak = is_weak(attributor, suspect) ||
					    (scaling_of(attributor, region) != STANDS_OUT &&
					     all[suspect].evidence != EVIDENCE_FLAGS &&
					     all[suspect].evidence != EVIDENCE_BINARY)});
	return (uint32_t)result->charges.count - 1;
}

static void take(struct attributor *attributor, uint32_t suspect, uint32_t charge, id_vec *taken)
{
	size_t first = taken->count;

	add_free_classes(attributor->query->pool, attributor, suspect, taken);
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
	enum line_side side = attributor->direction > 0 ? LINE_NEW : LINE_OLD;
	double whole = region_of(attributor, chosen, charge).costs[side];

	for (uint32_t id = 0; id < attributor->suspects->list.count; id++) {
		if (all[id].evidence != EVIDENCE_ON_STACK ||
		    all[id].difference == all[chosen].difference || attributor->is_companion[id])
			continue;
		double inside = region_of(attributor, id, charge).costs[side];

		if (inside < NOTABLE_PART * whole ||
		    inside < CONTAINED * (inside + region_of(attributor, id, NO_ID).costs[side]))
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
	const struct difference *a = &suspects->differences.items[winner->difference];
	const struct difference *b = &suspects->differences.items[rival->difference];

	if (a->hunk != NO_ID && a->file == b->file) {
		const struct source_hunks *hunks = suspects_hunks(suspects, a->file);

		if (winner->evidence != EVIDENCE_IN_FUNCTION &&
		    source_hunk_item(hunks, &hunks->list.items[a->hunk]) ==
			    source_hunk_item(hunks, &hunks->list.items[b->hunk]))
			return false;
	}
	return rival->prior > winner->prior * LEAST_DOUBTING_PRIOR;
}

/* A candidate is a rival if the charge has taken its change away. */
static void note_rivals(struct attributor *attributor, const id_vec *candidates, uint32_t id)
{
	struct charge *charge = &attributor->result->charges.items[id];
	const struct suspect *all = attributor->suspects->list.items;

	vec_each (candidate, candidates) {
		struct region lost = region_of(attributor, *candidate, id),
			      kept = region_of(attributor, *candidate, NO_ID);
		uint32_t difference = all[*candidate].difference;

		if (fabs(lost.costs[LINE_NEW] - lost.costs[LINE_OLD]) <
			    fabs(kept.costs[LINE_NEW] - kept.costs[LINE_OLD]) ||
		    difference == all[charge->suspect].difference ||
		    has_id(&charge->also, difference) || has_id(&charge->rivals, difference) ||
		    charge->rivals.count == MOST_RIVALS)
			continue;
		vec_push(attributor->query->pool, &charge->rivals, difference);
		charge->is_weak |=
			casts_doubt(attributor->suspects, &all[charge->suspect], &all[*candidate]);
	}
}

static void measure_room(struct attributor *attributor)
{
	const struct table *table = attributor->functions->table;
	double *changes = pool_new_array(attributor->query->pool, double,
					 attributor->query->pairs.functions.count);

	vec_each (class, &attributor->result->classes.list)
		changes[class->victim] += class->costs[LINE_NEW] - class->costs[LINE_OLD];
	for (size_t row = 0; row < table->rows.count; row++) {
		uint32_t function = table_row_function(table, row);

		if (function == NO_ID)
			continue;
		attributor->errors[function] =
			judge_row(&attributor->functions->family, 1, table_self_weights(table, row))
				.error;
		attributor->room[false][function] = -changes[function];
		attributor->room[true][function] = changes[function];
	}
}

struct attribution attribute(const struct suspects *suspects, const struct judged_table *functions,
			     const struct verdict *verdict)
{
	const struct query *query = suspects->edits->query;
	struct pool *pool = query->pool;
	size_t count = query->pairs.functions.count;
	struct attribution result = {
		.classes = stack_classes_build(suspects,
					       exp(judge_noise(query, 1)->machine_log_scale))};
	struct attributor attributor = {
		suspects,
		query,
		functions,
		verdict,
		&result,
		.least = LEAST_CHANGE * judge_base(query),
		.room = {pool_new_array(pool, double, count), pool_new_array(pool, double, count)},
		.changes = pool_new_array(pool, double, count),
		.errors = pool_new_array(pool, double, count),
		.plausibility = pool_new_array(pool, double, suspects->list.count),
		.is_companion = pool_new_array(pool, bool, suspects->list.count)};

	for (size_t id = 0; id < suspects->list.count; id++)
		attributor.plausibility[id] = NAN;
	measure_room(&attributor);
	for (int direction = 1; direction >= -1; direction -= 2) {
		attributor.direction = direction;
		for (int round = 0; round < MOST_ROUNDS; round++) {
			id_vec taken = {0}, rivals = {0};
			uint32_t suspect = likeliest(&attributor, &rivals);

			if (suspect == NO_ID)
				break;
			uint32_t charge = charge_for(&attributor, suspect);

			take(&attributor, suspect, charge, &taken);
			take_companions(&attributor, suspect, charge, &taken);
			if (result.charges.items[charge].suspect == suspect)
				note_rivals(&attributor, &rivals, charge);
			result.charges.items[charge].change +=
				settle_changes(&attributor, &taken, true).change;
			attributor.greatest = fmax(attributor.greatest,
						   fabs(result.charges.items[charge].change));
		}
	}
	return result;
}
