#include "query/explain/explain.h"

#include <math.h>

#include "base/job.h"
#include "query/compare.h"
#include "query/explain/cause_places.h"
#include "query/explain/wording.h"

/* A cause with weak evidence ranks as if its change were this part of what it is. */
#define WEIGHT_OF_WEAK 0.4
/* With less than this part of the greatest cause, it is left unexplained. */
#define LEAST_WEAK_CAUSE 0.15
/* Fractions of a cause's change, and of the whole change. */
#define LEAST_VICTIM 0.08
#define LEAST_UNEXPLAINED_VICTIM 0.15

enum {
	MOST_VICTIMS = 3
};

struct explainer {
	struct query *query;
	const struct judged_table *functions;
	const struct verdict *verdict;
	const struct suspects *suspects;
	struct attribution attribution;
	double scale; /* what the new side's costs are divided by, so that they add up as the
			 verdict's */
};

const char *cause_kind_name(enum cause_kind kind)
{
	static const char *const names[] = {"edit",   "definition", "build",
					    "binary", "file",	    "layout"};

	return names[kind];
}

static double change_of(const struct explainer *explainer, const struct weight *weights)
{
	return compare_cost(explainer->query, 1, weights) / explainer->scale -
	       compare_cost(explainer->query, 0, weights);
}

static int compare_victims(const void *left, const void *right)
{
	const struct victim *a = left, *b = right;

	return a->change != b->change ? COMPARE(fabs(b->change), fabs(a->change))
				      : COMPARE(a->function, b->function);
}

/* For each function, its weights in the stacks of a charge, or with NO_ID of none. */
static const struct weight *weights_by_victim(struct pool *pool, const struct explainer *explainer,
					      uint32_t charge)
{
	uint32_t runs = explainer->query->run_count;
	struct weight *weights =
		pool_new_array(pool, struct weight, explainer->query->pairs.functions.count * runs);

	vec_each (class, &explainer->attribution.classes.list)
		if (class->charge == charge)
			weights_add(weights + (size_t) class->victim * runs, class->weights, runs);
	return weights;
}

/* `least` has the sign of the changes wanted. What no cause explains must be significant on its own
 * to be named. */
static victim_vec victims_of(const struct explainer *explainer, uint32_t charge, double least)
{
	const struct query *query = explainer->query;
	SCRATCH_POOL(scratch, query->pool);
	const struct weight *weights = weights_by_victim(scratch, explainer, charge);
	victim_vec victims = {0};

	for (uint32_t function = 0; function < query->pairs.functions.count;
	     function++, weights += query->run_count) {
		double change = change_of(explainer, weights);

		if (change / least >= 1 &&
		    (charge != NO_ID ||
		     is_growth(judge_stacks(explainer->functions, explainer->verdict, weights))))
			vec_push(query->pool, &victims, (struct victim){function, change});
	}
	vec_sort(&victims, compare_victims);
	victims.count = LESSER(victims.count, (size_t)MOST_VICTIMS);
	return victims;
}

static uint32_t marked_site(const struct explainer *explainer, size_t end, uint32_t suspect)
{
	const struct suspects *suspects = explainer->suspects;
	const struct trie_node *nodes = suspects->sites->trie.nodes.items;

	if (!evidence_rules[suspects->list.items[suspect].evidence].with_callees)
		return explainer->attribution.classes.owner_of_end[end];
	for (uint32_t node = suspects->sites->ends.items[end].node; node != TRIE_ROOT;
	     node = nodes[node].parent)
		vec_each (id, &suspects->of_site[nodes[node].label])
			if (*id == suspect)
				return nodes[node].label;
	return NO_ID;
}

/* Among the sites of the charge's suspect, the line that changed most in the charge's direction. */
static struct cause_place busiest_line(const struct explainer *explainer, uint32_t id)
{
	const struct stack_sites *sites = explainer->suspects->sites;
	const struct stack_classes *classes = &explainer->attribution.classes;
	const struct charge *charge = &explainer->attribution.charges.items[id];
	SCRATCH_POOL(scratch, explainer->query->pool);
	double *changes = pool_new_array(scratch, double, sites->list.count);
	struct idmap first_of_line = {.pool = scratch};
	uint32_t best = NO_ID;

	for (size_t end = 0; end < sites->ends.count; end++) {
		uint32_t site = classes->list.items[classes->of_end[end]].charge == id
					? marked_site(explainer, end, charge->suspect)
					: NO_ID;

		job_poll_at(end);
		if (site == NO_ID || sites->list.items[site].new_line == NO_ID)
			continue;
		site = idmap_get_or_put(
			&first_of_line,
			pack_ids(sites->list.items[site].file, sites->list.items[site].new_line),
			site);
		changes[site] +=
			change_of(explainer, sites->ends.items[end].weights) / charge->change;
	}
	for (uint32_t site = 0; site < sites->list.count; site++)
		if (changes[site] > (best == NO_ID ? 0 : changes[best]))
			best = site;
	return best == NO_ID ? (struct cause_place){0}
			     : place_of_site(explainer->suspects, &sites->list.items[best]);
}

/* The charge's change in the verdict's terms, less the part that only moved there. */
static double shown_change(const struct explainer *explainer, const struct charge *charge)
{
	const struct query *query = explainer->query;
	double whole = compare_cost(query, 1, charge->weights) /
			       exp(judge_noise(query, 1)->machine_log_scale) -
		       compare_cost(query, 0, charge->weights);
	double change = change_of(explainer, charge->weights) * fmin(charge->change / whole, 1);

	return change * charge->change > 0 && whole * charge->change > 0 ? change : charge->change;
}

static place_vec places_of(const struct suspects *suspects, const id_vec *differences)
{
	place_vec places = {0};

	vec_each (id, differences)
		vec_push(suspects->pool, &places,
			 place_of_difference(suspects, &suspects->differences.items[*id]));
	return places;
}

static struct cause cause_of(const struct explainer *explainer, uint32_t id)
{
	const struct suspects *suspects = explainer->suspects;
	const struct charge *charge = &explainer->attribution.charges.items[id];
	const struct suspect *suspect = &suspects->list.items[charge->suspect];
	const struct difference *difference = &suspects->differences.items[suspect->difference];
	struct estimate estimate =
		judge_stacks(explainer->functions, explainer->verdict, charge->weights);
	struct cause cause = {difference->kind,
			      place_of_difference(suspects, difference),
			      .change = shown_change(explainer, charge),
			      .significant =
				      estimate.significant && estimate.change * charge->change > 0,
			      .query = explainer->query,
			      .is_weak = charge->is_weak,
			      .via = busiest_line(explainer, id)};

	/* Where no stack has the line, nothing chooses between the edits of one function. */
	cause.is_weak |=
		charge->rivals.count && !cause.via.first && suspect->evidence == EVIDENCE_IN_REACH;
	cause.victims = victims_of(explainer, id, LEAST_VICTIM * cause.change);
	cause.also = places_of(suspects, &charge->also);
	cause.rivals = places_of(suspects, &charge->rivals);
	describe_cause(suspects, suspect, &cause);
	return cause;
}

static double rank_of(const struct cause *cause)
{
	return fabs(cause->change) * (cause->is_weak ? WEIGHT_OF_WEAK : 1) *
	       (cause->significant ? 1 : WEIGHT_OF_WEAK);
}

static int compare_causes(const void *left, const void *right)
{
	const struct cause *a = left, *b = right;

	if ((a->change > 0) != (b->change > 0))
		return COMPARE(b->change, a->change);
	return COMPARE(rank_of(b), rank_of(a));
}

void explanation_rank(struct explanation *explanation)
{
	vec_sort(&explanation->causes, compare_causes);
}

static void add_causes(struct explainer *explainer, struct explanation *explanation)
{
	const struct query *query = explainer->query;
	double least = LEAST_CHARGE * judge_base(query), greatest = 0;

	vec_each (charge, &explainer->attribution.charges)
		greatest = fmax(greatest, fabs(charge->change));
	explanation->quiet_edits = explainer->suspects->hunk_count;
	for (uint32_t id = 0; id < explainer->attribution.charges.count; id++) {
		const struct charge *charge = &explainer->attribution.charges.items[id];

		if (charge->is_weak && fabs(charge->change) < LEAST_WEAK_CAUSE * greatest)
			continue;
		/* With its companions, an edit can turn out to have only moved code. */
		if (fabs(charge->change) <
		    fmax(least,
			 judge_stacks(explainer->functions, explainer->verdict, charge->weights)
					 .margin /
				 2))
			continue;
		struct cause cause = cause_of(explainer, id);

		vec_push(query->pool, &explanation->causes, cause);
		explanation->unexplained -= cause.change;
		explanation->quiet_edits -=
			LESSER(explanation->quiet_edits,
			       cause.also.count + (cause.kind <= CAUSE_DEFINITION));
	}
	explanation_rank(explanation);
}

static void judge_rest(const struct explainer *explainer, double whole,
		       struct explanation *explanation)
{
	const struct query *query = explainer->query;
	struct weight *rest = pool_new_array(query->pool, struct weight, query->run_count);

	vec_each (class, &explainer->attribution.classes.list)
		if (class->charge == NO_ID)
			weights_add(rest, class->weights, query->run_count);
	explanation->unexplained_victims =
		victims_of(explainer, NO_ID,
			   fmax(LEAST_UNEXPLAINED_VICTIM * whole,
				LEAST_CHARGE * query_mean_period(query, 0, query_total(query, 0))));
	explanation->unexplained_is_significant =
		judge_total(&explainer->functions->family, 1, rest).significant ||
		(explanation->unexplained_victims.count && explanation->unexplained > 0);
}

struct explanation explain(const struct judged_table *functions, const struct verdict *verdict)
{
	struct query *query = functions->table->query;
	struct edits edits = {.query = query, .side = 1};
	struct explanation explanation = {.unexplained = verdict->change};

	if (isnan(verdict->change))
		return explanation;
	edits_add_all_files(&edits);

	struct stack_sites sites = stack_sites_build(&edits);
	const struct suspects *suspects = suspects_gather(&edits, &sites);
	double old = compare_cost(query, 0, functions->sum),
	       new = compare_cost(query, 1, functions->sum);
	struct explainer explainer = {
		query,
		functions,
		verdict,
		suspects,
		attribute(suspects, functions, verdict),
		new > 0 && old + verdict->change > 0 ? new / (old + verdict->change) : 1};

	add_causes(&explainer, &explanation);
	judge_rest(&explainer, verdict->change, &explanation);
	describe_rest(suspects, verdict, &explanation);
	return explanation;
}
