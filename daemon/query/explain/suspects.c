#include "query/explain/suspects.h"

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

void suspects_mark(struct suspects *suspects, uint32_t site, struct suspect model, uint64_t scope)
{
	const struct stack_site *sites = suspects->sites.list.items;
	uint64_t key[] = {pack_ids(model.evidence, model.difference), scope};
	uint32_t id = interner_add(&suspects->keys, key, sizeof(key));

	if (id == suspects->list.count) {
		unsigned doubts = model.doubts | difference_of(suspects, &model)->doubts;

		/* An edit needs no new call or condition to change data. */
		doubts &= ~doubt_if(!evidence_rules[model.evidence].is_in_edited_function,
				    DOUBT_SAME_FLOW);
		/* For a constant within a type, it does not matter how large the type is. */
		doubts &= ~doubt_if(model.evidence == EVIDENCE_GUARD, DOUBT_TYPE);
		vec_push(suspects->pool, &suspects->list,
			 (struct suspect){model.evidence, model.difference, doubts, model.link,
					  .sites = {NO_ID, NO_ID, NO_ID}, .last_site = NO_ID});
	}

	struct suspect *suspect = &suspects->list.items[id];

	if (suspect->last_site == site)
		return;
	suspect->last_site = site;
	note_site(sites, suspect->sites, site);
	vec_push(suspects->pool, &suspects->of_site[site], id);
}

uint32_t suspects_difference_at(struct suspects *suspects, uint32_t site, uint64_t key,
				struct difference model)
{
	const struct stack_site *sites = suspects->sites.list.items;
	uint32_t fresh = (uint32_t)suspects->differences.list.count;
	uint32_t id = idmap_get_or_put(&suspects->difference_ids, key, fresh);

	if (id == fresh)
		vec_push(suspects->pool, &suspects->differences.list, model);

	struct difference *difference = &suspects->differences.list.items[id];

	if (id == fresh || sites[site].cost > sites[difference->site].cost)
		difference->site = site;
	return id;
}

static void find_dearest_sites(struct suspects *suspects)
{
	const struct stack_site *sites = suspects->sites.list.items;

	for (uint32_t id = 0; id < suspects->sites.list.count; id++) {
		uint64_t key = pack_ids(sites[id].file, sites[id].item);

		if (sites[id].item != NO_ID &&
		    sites[id].cost >
			    sites[idmap_get_or_put(&suspects->site_of_function, key, id)].cost)
			idmap_put(&suspects->site_of_function, key, id);
	}
}

uint32_t suspects_of_edit(const struct suspects *suspects, uint32_t difference,
			  enum evidence evidence)
{
	uint64_t key[] = {pack_ids(evidence, difference), 0};

	return interner_find(&suspects->keys, key, sizeof(key));
}

struct suspects *suspects_gather(struct edits *edits)
{
	struct pool *pool = edits->query->pool;
	struct suspects *suspects = pool_new(pool, struct suspects);

	*suspects = (struct suspects){edits,
				      pool,
				      differences_of_sources(edits),
				      .keys = interner_in(pool),
				      .difference_ids.pool = pool,
				      .site_of_function.pool = pool};
	suspects->sites = stack_sites_build(edits, &suspects->differences);
	suspects->of_site = pool_new_array(pool, id_vec, suspects->sites.list.count);
	suspects->owns_cost = pool_new_array(pool, bool, suspects->sites.list.count);
	find_dearest_sites(suspects);
	suspect_hunks(suspects);
	suspect_names(suspects);
	suspect_builds(suspects);
	suspect_dependencies(suspects);
	return suspects;
}
