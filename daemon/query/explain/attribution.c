#include "query/explain/attribution.h"

#include <math.h>

#include "base/job.h"

/* A smaller change, as a fraction of the old total, is charged to nobody. */
#define LEAST_CHANGE 0.008
/* A change that is not significant is still charged if it has this part of the margin. */
#define NEARLY_SIGNIFICANT 0.8
/* Of two suspects that fit alike, the deeper wins by up to this part of the score. */
#define WORTH_OF_DEPTH 0.25
/* A hunk goes with a charge if this part of what it still costs is in it... */
#define CONTAINED 0.8
/* ...and that is this part of the charge's new cost. */
#define NOTABLE_PART 0.3
/* Evidence with a lower plausibility is worded as weak. */
#define LEAST_STRONG 0.25

enum {
	MOST_ROUNDS = 12, /* for growth, and again for gains */
};

struct scored_suspect {
	uint32_t suspect;
	double score;
};

struct attributor {
	const struct suspects *suspects;
	const struct query *query;
	const struct judged_table *functions;
	const struct verdict *verdict;
	struct attribution *result;
	double direction; /* 1 while growth is charged, and -1 for gains */
	double least;
	/* By function: the most that suspects may still be charged for its rise and its fall. */
	double *room[2];
	double *changes;      /* by function; zero between uses */
	double *plausibility; /* by suspect; NAN until the machine code is looked at */
	bool *is_companion;   /* by suspect */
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

	return plausibility * clarity(fmax(old, new) - change, change) *
	       (1 - WORTH_OF_DEPTH * (1 - region.depth / (old + new)));
}

/*
 * Code that is rewritten takes its old cost with it to lines that had none. So for each function,
 * no more counts than it changed in all.
 */
static double settle_changes(struct attributor *attributor, const id_vec *classes, bool uses_room)
{
	const struct stack_class *all = attributor->result->classes.list.items;
	double sum = 0;

	vec_each (id, classes)
		attributor->changes[all[*id].victim] +=
			all[*id].costs[LINE_NEW] - all[*id].costs[LINE_OLD];
	vec_each (id, classes) {
		double *change = &attributor->changes[all[*id].victim];
		double *room = &attributor->room[*change > 0][all[*id].victim];
		double counted = fmin(fabs(*change), *room);

		sum += copysign(counted, *change);
		*room -= uses_room ? counted : 0;
		*change = 0;
	}
	return sum;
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

/* Whether it changed by no more than everything else did, as with a larger input. */
static bool only_scaled(const struct attributor *attributor, struct region region)
{
	const struct noise *noise = judge_noise(attributor->query, 1);
	double ratio = region.costs[LINE_NEW] / region.costs[LINE_OLD];

	return noise->scale_cause == SCALE_OF_PROGRAM &&
	       fabs(log(ratio / noise->scale)) < fabs(log(noise->scale)) / 3;
}

/* The score after a closer look, which can only lower it. */
static double examine(struct attributor *attributor, uint32_t id)
{
	SCRATCH_POOL(scratch, attributor->query->pool);
	const struct suspect *suspect = &attributor->suspects->list.items[id];
	struct region region = region_of(attributor, id, NO_ID);
	id_vec classes = {0};

	job_poll();
	add_free_classes(scratch, attributor, id, &classes);

	double change = fmin(attributor->direction * settle_changes(attributor, &classes, false),
			     fabs(region.costs[LINE_NEW] - region.costs[LINE_OLD]));
	struct estimate estimate = judge_classes(scratch, attributor, &classes);
	double needed = estimate.margin *
			(attributor->verdict->outcome == OUTCOME_SAME ? 1 : NEARLY_SIGNIFICANT);

	if (change < attributor->least ||
	    fmin(change, attributor->direction * estimate.change) < needed ||
	    (only_scaled(attributor, region) && !evidence_rules[suspect->evidence].can_scale_all))
		return 0;
	if (isnan(attributor->plausibility[id]))
		attributor->plausibility[id] = suspect_plausibility(attributor->suspects, suspect);
	return score_of(region, change, attributor->plausibility[id]);
}

static int compare_scores(const void *left, const void *right)
{
	const struct scored_suspect *a = left, *b = right;

	return a->score != b->score ? COMPARE(b->score, a->score) : COMPARE(a->suspect, b->suspect);
}

static uint32_t likeliest(struct attributor *attributor)
{
	SCRATCH_POOL(scratch, attributor->query->pool);
	VEC(struct scored_suspect) bounds = {0};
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
	return best.suspect;
}

/* One edit can both add and save, in other places, and is then charged with the net. */
static uint32_t charge_for(struct attributor *attributor, uint32_t suspect)
{
	struct attribution *result = attributor->result;
	const struct suspect *all = attributor->suspects->list.items;
	struct region region = region_of(attributor, suspect, NO_ID);

	for (uint32_t id = 0; id < result->charges.count; id++)
		if (all[result->charges.items[id].suspect].difference == all[suspect].difference)
			return id;
	vec_push(attributor->query->pool, &result->charges,
		 (struct charge){suspect,
				 pool_new_array(attributor->query->pool, struct weight,
						attributor->query->run_count),
				 .is_weak = evidence_rules[all[suspect].evidence].is_weak ||
					    attributor->plausibility[suspect] < LEAST_STRONG ||
					    (only_scaled(attributor, region) &&
					     all[suspect].evidence != EVIDENCE_FLAGS)});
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

static void measure_room(struct attributor *attributor)
{
	const struct table *table = attributor->functions->table;
	double *changes = pool_new_array(attributor->query->pool, double,
					 attributor->query->pairs.functions.count);

	vec_each (class, &attributor->result->classes.list)
		changes[class->victim] += class->costs[LINE_NEW] - class->costs[LINE_OLD];
	for (size_t row = 0; row < table->rows.count; row++) {
		uint32_t function = table_row_function(table, row);
		double error =
			judge_row(&attributor->functions->family, 1, table_self_weights(table, row))
				.error;

		if (function == NO_ID)
			continue;
		attributor->room[false][function] = fmax(-changes[function], 0) + error;
		attributor->room[true][function] = fmax(changes[function], 0) + error;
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
		.plausibility = pool_new_array(pool, double, suspects->list.count),
		.is_companion = pool_new_array(pool, bool, suspects->list.count)};

	for (size_t id = 0; id < suspects->list.count; id++)
		attributor.plausibility[id] = NAN;
	measure_room(&attributor);
	for (int direction = 1; direction >= -1; direction -= 2) {
		attributor.direction = direction;
		for (int round = 0; round < MOST_ROUNDS; round++) {
			uint32_t suspect = likeliest(&attributor);
			id_vec taken = {0};

			if (suspect == NO_ID)
				break;
			uint32_t charge = charge_for(&attributor, suspect);

			take(&attributor, suspect, charge, &taken);
			take_companions(&attributor, suspect, charge, &taken);
			result.charges.items[charge].change +=
				settle_changes(&attributor, &taken, true);
		}
	}
	return result;
}
