#include "query/explain/suspects.h"

#include "query/explain/code_change.h"
#include "query/judge/judge.h"

/* Of the two sides' totals together. */
#define LEAST_SITE_SHARE 0.0001
/* A factor of the prior. */
#define SWEEPING_EDIT 0.3

const struct evidence_rule evidence_rules[EVIDENCE_COUNT] = {
	[EVIDENCE_ON_STACK] = {1, 0.1, .with_callees = true, .can_scale_all = true},
	[EVIDENCE_IN_REACH] = {0.7, 0.1, .with_callees = true, .can_scale_all = true},
	[EVIDENCE_IN_FUNCTION] = {0.45, 0.1, .with_callees = true},
	[EVIDENCE_NAMED_ON_LINE] = {0.85, 0.2, .with_callees = true, .can_scale_all = true},
	[EVIDENCE_REDECLARED] = {0.7, 0.2, .with_callees = true, .can_scale_all = true},
	[EVIDENCE_GUARDED] = {0.8, 1, .with_callees = true, .can_scale_all = true},
	[EVIDENCE_GUARDED_BY_CALL] = {0.5, 1, .with_callees = true, .is_weak = true},
	[EVIDENCE_GUARDED_BY_DATA] = {0.6, 1, .with_callees = true, .is_weak = true,
				      .can_scale_all = true},
	[EVIDENCE_USED_IN_CODE] = {0.5, 0.2, .with_callees = false},
	[EVIDENCE_USED_IN_CALLS] = {0.35, 0.2, .with_callees = true, .is_weak = true},
	[EVIDENCE_USED_WIDELY] = {0.7, 0.1, .can_scale_all = true},
	[EVIDENCE_CALLED_BESIDE] = {0.22, 1, .with_callees = true, .is_weak = true},
	[EVIDENCE_SHARES_DATA] = {0.12, 1, .with_callees = true, .is_weak = true},
	[EVIDENCE_CALLS_VICTIM] = {0.45, 1, .with_callees = true, .is_weak = true},
	[EVIDENCE_FLAGS] = {0.9, 0, .can_scale_all = true},
	[EVIDENCE_UNIT_RECOMPILED] = {0.12, 0, .is_weak = true, .can_scale_all = true},
	[EVIDENCE_RECOMPILED] = {0.1, 0, .is_weak = true},
	[EVIDENCE_BINARY] = {0.5, 0.5, .can_scale_all = true},
};

uint32_t suspects_add_difference(struct suspects *suspects, struct difference difference)
{
	vec_push(suspects->pool, &suspects->differences, difference);
	return (uint32_t)suspects->differences.count - 1;
}

static void note_site(const struct stack_site *sites, uint32_t dearest[SUSPECT_SITES],
		      uint32_t site)
{
	for (size_t i = 0; i < SUSPECT_SITES && site != NO_ID; i++) {
		uint32_t other = dearest[i];
		bool has_its_host = other != NO_ID && sites[other].host == sites[site].host;

		if (other == NO_ID || sites[other].cost < sites[site].cost) {
			dearest[i] = site;
			site = other;
		}
		if (has_its_host)
			return;
	}
}

/* An edit that is made everywhere is mostly a clean-up, and is believed only for its own lines. */
static double prior_of(const struct difference *difference, enum evidence evidence)
{
	return evidence_rules[evidence].prior * difference->potency *
	       (difference->is_sweeping && evidence != EVIDENCE_ON_STACK ? SWEEPING_EDIT : 1);
}

struct suspect *suspects_mark(struct suspects *suspects, uint32_t site, enum evidence evidence,
			      uint32_t difference, uint64_t scope)
{
	uint64_t key[] = {pack_ids(evidence, difference), scope};
	uint32_t id = interner_add(&suspects->keys, key, sizeof(key));
	id_vec *marks = &suspects->of_site[site];

	if (id == suspects->list.count)
		vec_push(suspects->pool, &suspects->list,
			 (struct suspect){
				 evidence, difference,
				 prior_of(&suspects->differences.items[difference], evidence),
				 .sites = {NO_ID, NO_ID, NO_ID}});
	struct suspect *suspect = &suspects->list.items[id];

	note_site(suspects->sites->list.items, suspect->sites, site);
	/* Sites mostly come in order, which spares the search. */
	if (site + 1 == suspect->end_of_sites)
		return suspect;
	for (size_t i = 0; site < suspect->end_of_sites && i < marks->count; i++)
		if (marks->items[i] == id)
			return suspect;
	suspect->end_of_sites = GREATER(suspect->end_of_sites, site + 1);
	vec_push(suspects->pool, marks, id);
	return suspect;
}

bool suspects_site_matters(const struct suspects *suspects, const struct stack_site *site)
{
	const struct query *query = suspects->edits->query;

	return site->cost >= LEAST_SITE_SHARE * judge_base(query);
}

const double *suspects_function_costs(const struct suspects *suspects, uint32_t file, uint32_t item)
{
	static const double none[2];
	uint32_t id = idmap_get(&suspects->function_ids, pack_ids(file, item));

	return id == NO_ID ? none : suspects->function_costs[id];
}

static void sum_function_costs(struct suspects *suspects)
{
	suspects->function_ids.pool = suspects->pool;
	suspects->function_costs = pool_array(suspects->pool, suspects->sites->list.count,
					      sizeof(*suspects->function_costs));
	vec_each (site, &suspects->sites->list)
		if (site->item != NO_ID)
			suspects->function_costs[idmap_get_or_put(
				&suspects->function_ids, pack_ids(site->file, site->item),
				(uint32_t)suspects->function_ids.count)][site->side] += site->cost;
}

struct suspects *suspects_gather(struct edits *edits, const struct stack_sites *sites)
{
	struct pool *pool = edits->query->pool;
	struct suspects *suspects = pool_new(pool, struct suspects);

	*suspects = (struct suspects){edits,
				      pool,
				      sites,
				      .of_site = pool_new_array(pool, id_vec, sites->list.count),
				      .owns_cost = pool_new_array(pool, bool, sites->list.count),
				      .keys = interner_in(pool)};
	sum_function_costs(suspects);
	suspect_hunks(suspects);
	suspect_names(suspects);
	suspect_builds(suspects);
	return suspects;
}

double suspect_plausibility(const struct suspects *suspects, const struct suspect *suspect)
{
	const struct evidence_rule *rule = &evidence_rules[suspect->evidence];
	/* Where other code is all the evidence, it must be seen to differ, in every host looked at.
	 */
	bool needs_proof = rule->is_weak && rule->if_code_is_same == 0;
	size_t hosts = 0, same = 0, differing = 0;

	for (; hosts < SUSPECT_SITES && suspect->sites[hosts] != NO_ID; hosts++) {
		uint32_t host = suspects->sites->list.items[suspect->sites[hosts]].host;
		enum machine_code code = machine_code_compare(suspects->edits->query, 1, host);

		same += code == MACHINE_CODE_SAME;
		differing += code == MACHINE_CODE_DIFFERS;
	}
	if (needs_proof)
		return differing && !same &&
				       (hosts > 1 || suspect->evidence != EVIDENCE_UNIT_RECOMPILED)
			       ? suspect->prior
			       : 0;
	return suspect->prior * (same == hosts ? rule->if_code_is_same : 1);
}
