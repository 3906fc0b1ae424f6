/* Suspects what is no edit: other flags or another compiler, and binaries without sources. */
#include "base/hash.h"
#include "base/job.h"
#include "query/explain/producers.h"
#include "query/explain/suspects.h"

/* Where the flags changed too, an edit near the growth is this much less plausible as its cause. */
#define EDIT_UNDER_OTHER_FLAGS 0.4

struct build_census {
	struct suspects *suspects;
	const struct query *query;
	struct unit_facts *units; /* by site */
	/* Sites: one for each side, binary and unit, and the dearest for each side and binary. */
	struct idmap of_unit, of_binary;
	bool *has_sources; /* by binary */
	struct idmap differences;
	/* The last two producers that were compared, and a key of their difference; 0 if none. */
	const char *compared[2];
	uint64_t difference_key;
};

static uint32_t binary_of(const struct build_census *census, const struct stack_site *site)
{
	return census->query->pairs.functions.items[site->host].binary;
}

/* Two build trees differ in their folders, and rustc ends a unit's name with a hash. */
static uint64_t unit_key(const struct build_census *census, uint32_t site, enum line_side side)
{
	const char *name = census->units[site].name, *end = strstr(name, "/@/");
	uint64_t seed =
		pack_ids(side, binary_of(census, &census->suspects->sites->list.items[site]));

	return end ? hash_bytes(name, (size_t)(end - name), seed)
		   : hash_text(base_name(name), seed);
}

static bool has_source(const struct suspects *suspects, const struct stack_site *site)
{
	return site->file != NO_ID &&
	       edits_of_file(suspects->edits, site->file)->state != FILE_UNKNOWN;
}

static void take_census(struct build_census *census)
{
	const struct stack_sites *sites = census->suspects->sites;

	for (uint32_t id = 0; id < sites->list.count; id++) {
		const struct stack_site *site = &sites->list.items[id];
		uint32_t binary = binary_of(census, site);

		job_poll_at(id);
		if (site->file == NO_ID || !census->query->pairs.binaries.items[binary].rebuilt)
			continue;
		census->has_sources[binary] |= has_source(census->suspects, site);
		census->units[id] = functions_unit_at(site->point.binary, site->point.address);
		if (!census->units[id].name || !census->units[id].producer)
			continue;
		idmap_get_or_put(&census->of_unit, unit_key(census, id, site->side), id);

		uint32_t dearest =
			idmap_get_or_put(&census->of_binary, pack_ids(site->side, binary), id);

		if (site->cost > sites->list.items[dearest].cost)
			idmap_put(&census->of_binary, pack_ids(site->side, binary), id);
	}
}

static uint32_t difference_for(struct build_census *census, uint64_t key, uint32_t site,
			       struct difference model)
{
	struct suspects *suspects = census->suspects;
	const struct stack_site *sites = suspects->sites->list.items;
	uint32_t id =
		idmap_get_or_put(&census->differences, key, (uint32_t)suspects->differences.count);

	model.file = model.hunk = NO_ID;
	model.potency = 1;
	model.site = site;
	if (id == suspects->differences.count)
		suspects_add_difference(suspects, model);
	if (sites[site].cost > sites[suspects->differences.items[id].site].cost)
		suspects->differences.items[id].site = site;
	return id;
}

/* Link-time optimisation renames all units, and then the other side's dearest stands in. */
static const char *other_producer(const struct build_census *census, uint32_t id)
{
	const struct stack_site *site = &census->suspects->sites->list.items[id];
	enum line_side side = site->side == LINE_OLD ? LINE_NEW : LINE_OLD;
	uint32_t other = idmap_get(&census->of_unit, unit_key(census, id, side));

	if (other == NO_ID)
		other = idmap_get(&census->of_binary, pack_ids(side, binary_of(census, site)));
	return other == NO_ID ? NULL : census->units[other].producer;
}

static void doubt_edits(struct suspects *suspects, uint32_t site)
{
	vec_each (id, &suspects->of_site[site]) {
		struct suspect *suspect = &suspects->list.items[*id];

		if (suspect->sites[0] == site && suspect->evidence != EVIDENCE_ON_STACK)
			suspect->prior *= EDIT_UNDER_OTHER_FLAGS;
	}
}

/* Most sites are of the same unit as the one before. */
static uint64_t key_of_flags(struct build_census *census, const char *old, const char *new)
{
	if (census->compared[LINE_OLD] == old && census->compared[LINE_NEW] == new)
		return census->difference_key;
	SCRATCH_POOL(scratch, census->suspects->pool);
	const char *gone = producer_words_beyond(scratch, old, new);
	const char *come = producer_words_beyond(scratch, new, old);

	census->compared[LINE_OLD] = old;
	census->compared[LINE_NEW] = new;
	census->difference_key = *gone || *come ? hash_text(gone, hash_text(come, 0)) : 0;
	return census->difference_key;
}

static bool suspect_flags(struct build_census *census, uint32_t id)
{
	struct suspects *suspects = census->suspects;
	enum line_side side = suspects->sites->list.items[id].side;
	const char *own = census->units[id].producer, *other = other_producer(census, id);

	if (!other || same_text(own, other))
		return false;

	struct difference build = {CAUSE_BUILD, .producers = {side == LINE_OLD ? own : other,
							      side == LINE_OLD ? other : own}};
	uint64_t key = key_of_flags(census, build.producers[LINE_OLD], build.producers[LINE_NEW]);

	if (!key)
		return false;
	doubt_edits(suspects, id);
	suspects_mark(suspects, id, EVIDENCE_FLAGS, difference_for(census, key, id, build), 0);
	return true;
}

static bool is_edited(const struct suspects *suspects, uint32_t site)
{
	vec_each (id, &suspects->of_site[site])
		if (suspects->list.items[*id].evidence <= EVIDENCE_IN_FUNCTION)
			return true;
	return false;
}

static void suspect_site(struct build_census *census, uint32_t id)
{
	struct suspects *suspects = census->suspects;
	const struct stack_site *site = &suspects->sites->list.items[id];
	uint32_t binary = binary_of(census, site);
	bool has_unit = census->units[id].name && census->units[id].producer;
	/* In a file that cannot be compared, an edit is likelier than a whim of the compiler. */
	struct difference build = {.kind = has_source(suspects, site) ? CAUSE_BUILD : CAUSE_BINARY};

	suspects->owns_cost[id] = site->file != NO_ID;
	suspects->has_sources |= census->has_sources[binary];
	if (!census->query->pairs.binaries.items[binary].rebuilt ||
	    (has_unit && suspect_flags(census, id)))
		return;
	if (!census->has_sources[binary]) {
		suspects->owns_cost[id] = true;
		suspects_mark(suspects, id, EVIDENCE_BINARY,
			      difference_for(census, binary, id,
					     (struct difference){.kind = CAUSE_BINARY}),
			      0);
	} else if (has_unit && !is_edited(suspects, id)) {
		suspects_mark(suspects, id, EVIDENCE_UNIT_RECOMPILED,
			      difference_for(census, unit_key(census, id, LINE_NEW) + build.kind,
					     id, build),
			      0);
		suspects_mark(suspects, id, EVIDENCE_RECOMPILED,
			      difference_for(census, hash_words(site->host, build.kind), id, build),
			      0);
	}
}

void suspect_builds(struct suspects *suspects)
{
	struct pool *pool = suspects->pool;
	const struct query *query = suspects->edits->query;
	struct build_census census = {
		suspects,
		query,
		pool_new_array(pool, struct unit_facts, suspects->sites->list.count),
		.of_unit.pool = pool,
		.of_binary.pool = pool,
		.differences.pool = pool,
		.has_sources = pool_new_array(pool, bool, query->pairs.binaries.count)};

	take_census(&census);
	for (uint32_t id = 0; id < suspects->sites->list.count; id++) {
		job_poll_at(id);
		suspect_site(&census, id);
	}
}
