#include "query/explain/explain.h"

#include <math.h>

#include "base/job.h"
#include "query/compare.h"
#include "query/explain/cause_places.h"
#include "query/explain/wording.h"

enum {
	MOST_VICTIMS = 3,
	MOST_TRACED = 8,
};

enum edit_state {
	EDIT_UNSAMPLED,
	EDIT_QUIET,
	EDIT_UNSETTLED, /* its code changed in cost, but it is not believed to be why */
	EDIT_NAMED,
};

struct explainer {
	struct query *query;
	const struct judged_table *functions;
	const struct verdict *verdict;
	const struct suspects *suspects;
	struct attribution attribution;
	enum edit_state *states; /* by difference */
	double scale; /* what the new side's costs are divided by, so that they add up as the
			 verdict's */
};

const char *cause_kind_name(enum cause_kind kind)
{
	static const char *const names[] = {"edit",	  "definition", "build", "binary",
					    "dependency", "file",	"layout"};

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
	const struct trie_node *nodes = suspects->sites.trie.nodes.items;

	if (evidence_rules[suspects->list.items[suspect].evidence].is_own_code)
		return explainer->attribution.classes.owner_of_end[end];
	for (uint32_t node = suspects->sites.ends.items[end].node; node != TRIE_ROOT;
	     node = nodes[node].parent)
		vec_each (id, &suspects->of_site[nodes[node].label])
			if (*id == suspect)
				return nodes[node].label;
	return NO_ID;
}

/* Among the sites of the charge's suspect, the line that changed most in the charge's direction. */
static struct cause_place busiest_line(const struct explainer *explainer, uint32_t id)
{
	const struct stack_sites *sites = &explainer->suspects->sites;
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
		if (site == NO_ID || !sites->list.items[site].line)
			continue;
		site = idmap_get_or_put(
			&first_of_line,
			pack_ids(sites->list.items[site].file, sites->list.items[site].line), site);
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
			 place_of_difference(suspects, &suspects->differences.list.items[*id]));
	return places;
}

static trace_vec trace_of(const struct suspects *suspects, const assessment_vec *contest)
{
	trace_vec trace = {0};

	for (size_t i = 0; i < LESSER(contest->count, (size_t)MOST_TRACED); i++) {
		const struct suspect *suspect = &suspects->list.items[contest->items[i].suspect];
		const struct difference *difference = difference_of(suspects, suspect);

		vec_push(suspects->pool, &trace,
			 (struct traced_suspect){
				 difference->kind, place_of_difference(suspects, difference),
				 suspect->evidence, suspect->link, contest->items[i]});
	}
	return trace;
}

/* A text from a place that the user named is used although its columns do not fit the binary. */
static bool has_doubtful_text(struct query *query, const struct difference *difference)
{
	for (uint32_t side = 0; side < 2 && cause_kind_is_hunk(difference->kind); side++)
		if (difference->texts[side] &&
		    pairs_source(query, difference->files[side], side)->reason)
			return true;
	return false;
}

static bool has_guessed_name(const struct explainer *explainer, const struct suspect *suspect,
			     double change)
{
	for (size_t i = 0; i < SUSPECT_SITES && suspect->sites[i] != NO_ID; i++)
		if (guessed_names_could_change(
			    explainer->verdict->guessed,
			    explainer->suspects->sites.list.items[suspect->sites[i]].host, change))
			return true;
	return false;
}

static struct cause cause_of(const struct explainer *explainer, uint32_t id)
{
	const struct suspects *suspects = explainer->suspects;
	const struct charge *charge = &explainer->attribution.charges.items[id];
	const struct suspect *suspect = &suspects->list.items[charge->suspect];
	const struct difference *difference =
		&suspects->differences.list.items[suspect->difference];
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

	cause.is_weak |= !cause.significant || explainer->verdict->objection ||
			 has_guessed_name(explainer, suspect, cause.change) ||
			 has_doubtful_text(explainer->query, difference);
	cause.victims = victims_of(explainer, id, NOTABLE_PART * cause.change);
	cause.trace = trace_of(suspects, &charge->contest);
	cause.also = places_of(suspects, &charge->also);
	cause.rivals = places_of(suspects, &charge->rivals);
	describe_cause(suspects, suspect, &cause);
	return cause;
}

static double rank_of(const struct cause *cause)
{
	return fabs(cause->change) * (cause->is_weak ? WEIGHT_OF_WEAK : 1);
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

/* With its companions, an edit can turn out to have only moved code. Weak links are easily found.
 */
static bool is_cause(const struct explainer *explainer, const struct charge *charge)
{
	const struct verdict *verdict = explainer->verdict;
	double least = fmax(
		LEAST_CHARGE * judge_base(explainer->query),
		CONTENDER * judge_stacks(explainer->functions, verdict, charge->weights).margin);

	if (charge->is_weak && verdict->outcome == OUTCOME_SAME && !verdict->grew)
		return false;
	vec_each (other, &explainer->attribution.charges)
		if (charge->is_weak && other->change * charge->change > 0)
			least = fmax(least, NOTABLE_PART * fabs(other->change));
	return fabs(charge->change) >= least;
}

/* A charge that is no cause gives its stacks back. */
static void add_causes(struct explainer *explainer, struct explanation *explanation)
{
	const struct query *query = explainer->query;

	for (uint32_t id = 0; id < explainer->attribution.charges.count; id++) {
		const struct charge *charge = &explainer->attribution.charges.items[id];

		if (!is_cause(explainer, charge)) {
			vec_each (class, &explainer->attribution.classes.list)
				class->charge = class->charge == id ? NO_ID : class->charge;
			continue;
		}
		vec_push(query->pool, &explanation->causes, cause_of(explainer, id));
		explanation->unexplained -= vec_last(&explanation->causes)->change;
		explainer->states[explainer->suspects->list.items[charge->suspect].difference] =
			EDIT_NAMED;
		vec_each (other, &charge->also)
			explainer->states[*other] = EDIT_NAMED;
		vec_each (other, &charge->rivals)
			explainer->states[*other] = EDIT_NAMED;
	}
	explanation_rank(explanation);
}

/* Whether the stacks of a suspect changed, apart from what the causes account for. */
static bool changed_unexplained(const struct explainer *explainer, uint32_t suspect)
{
	const struct query *query = explainer->query;
	const struct stack_classes *classes = &explainer->attribution.classes;
	SCRATCH_POOL(scratch, query->pool);
	struct weight *sum = pool_new_array(scratch, struct weight, query->run_count);
	double change = 0;

	vec_each (member, &classes->of_suspect[suspect]) {
		const struct stack_class *class = &classes->list.items[member->class];

		if (class->charge != NO_ID)
			continue;
		weights_add(sum, class->weights, query->run_count);
		change += class->costs[LINE_NEW] - class->costs[LINE_OLD];
	}
	return fabs(change) >= LEAST_CHARGE * judge_base(query) &&
	       fabs(change) >= CONTENDER * judge_row(&explainer->functions->family, 1, sum).margin;
}

/* An edit is harmless only if its code has samples, and neither their cost nor the peak of memory
 * changed. */
static void count_other_edits(struct explainer *explainer, struct explanation *explanation)
{
	const struct suspects *suspects = explainer->suspects;

	for (uint32_t id = 0; id < suspects->list.count; id++) {
		const struct suspect *suspect = &suspects->list.items[id];
		enum edit_state *state = &explainer->states[suspect->difference];

		job_poll();
		if (!evidence_rules[suspect->evidence].is_weak &&
		    (*state == EDIT_UNSAMPLED || *state == EDIT_QUIET))
			*state = explainer->verdict->memory.estimate.significant ||
						 explainer->verdict->memory.hidden.name ||
						 changed_unexplained(explainer, id)
					 ? EDIT_UNSETTLED
					 : EDIT_QUIET;
	}
	for (uint32_t id = 0; id < suspects->differences.hunk_count; id++) {
		enum edit_state state = explainer->states[id];

		explanation->quiet_edits += state == EDIT_QUIET;
		explanation->unjudged_edits += state == EDIT_UNSAMPLED || state == EDIT_UNSETTLED;
	}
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
			   fmax(NOTABLE_PART * whole,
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

	const struct suspects *suspects = suspects_gather(&edits);
	double old = compare_cost(query, 0, functions->sum),
	       new = compare_cost(query, 1, functions->sum);
	struct explainer explainer = {
		query,
		functions,
		verdict,
		suspects,
		attribute(suspects, functions, verdict),
		pool_new_array(query->pool, enum edit_state, suspects->differences.list.count),
		new > 0 && old + verdict->change > 0 ? new / (old + verdict->change) : 1};

	add_causes(&explainer, &explanation);
	count_other_edits(&explainer, &explanation);
	explanation.unexplained_trace = trace_of(suspects, &explainer.attribution.last_contest);
	judge_rest(&explainer, verdict->change, &explanation);
	describe_rest(suspects, verdict, &explanation);
	return explanation;
}
