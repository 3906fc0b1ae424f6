/* Suspects what is no edit: other flags or another compiler, and binaries without sources. */
#include "base/hash.h"
#include "base/job.h"
#include "query/explain/suspects.h"
#include "source/build_options.h"

struct build_census {
	struct suspects *suspects;
	const struct query *query;
	struct unit_facts *units; /* by site */
	/* Sites: one for each side, binary and unit, and one for each side and file. */
	struct idmap of_unit, of_file;
	bool *has_sources; /* by binary */
	range_line_vec changed_lines;
	struct idmap build_ids; /* by the two producers */
	VEC(struct difference) builds;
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
		pack_ids(side, binary_of(census, &census->suspects->sites.list.items[site]));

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
	const struct stack_sites *sites = &census->suspects->sites;

	for (uint32_t id = 0; id < sites->list.count; id++) {
		const struct stack_site *site = &sites->list.items[id];
		uint32_t binary = binary_of(census, site);

		job_poll();
		if (site->file == NO_ID || !census->query->pairs.binaries.items[binary].rebuilt)
			continue;
		census->has_sources[binary] |= has_source(census->suspects, site);
		census->units[id] = functions_unit_at(site->point.binary, site->point.address);
		if (!census->units[id].name || !census->units[id].producer)
			continue;
		idmap_get_or_put(&census->of_unit, unit_key(census, id, site->side), id);
		idmap_get_or_put(&census->of_file, pack_ids(site->side, site->file), id);
	}
}

/* A unit can be renamed, as all are by link-time optimisation. Then the site's file leads to it. */
static const char *producer_on(const struct build_census *census, uint32_t id, enum line_side side)
{
	const struct stack_site *site = &census->suspects->sites.list.items[id];
	uint32_t other =
		side == site->side ? id : idmap_get(&census->of_unit, unit_key(census, id, side));

	if (other == NO_ID)
		other = idmap_get(&census->of_file, pack_ids(side, site->file));
	return census->units[other == NO_ID ? id : other].producer;
}

static bool records_other_flags(const struct difference *build)
{
	return *build->settings[LINE_OLD] || *build->settings[LINE_NEW];
}

/* How the builds of a site's unit differ. */
static struct difference build_of(struct build_census *census, uint32_t site)
{
	struct pool *pool = census->suspects->pool;
	const char *old = producer_on(census, site, LINE_OLD),
		   *new = producer_on(census, site, LINE_NEW);
	uint32_t id = idmap_get_or_put(&census->build_ids, hash_text(old, hash_text(new, 0)),
				       (uint32_t)census->builds.count);

	if (id < census->builds.count)
		return census->builds.items[id];

	struct difference build = {CAUSE_BUILD, .settings = {build_options_beyond(pool, old, new),
							     build_options_beyond(pool, new, old)}};

	build.line =
		records_other_flags(&build)
			? build_options_line_of(&census->changed_lines, build.settings[LINE_OLD],
						build.settings[LINE_NEW])
			: build_options_unrecorded(pool, &census->changed_lines, new);
	vec_push(pool, &census->builds, build);
	return build;
}

static void mark(struct suspects *suspects, uint32_t site, enum evidence evidence, uint64_t key,
		 struct difference model)
{
	uint32_t difference =
		suspects_difference_at(suspects, site, hash_words(key, model.kind), model);

	suspects_mark(suspects, site, (struct suspect){evidence, .difference = difference}, 0);
}

/* Other flags move costs between lines and functions, so one function's growth can be theirs too.
 */
static void suspect_flags(struct suspects *suspects, uint32_t site, struct difference build)
{
	bool are_recorded = records_other_flags(&build);
	uint64_t key = hash_text(build.settings[LINE_OLD],
				 hash_text(build.settings[LINE_NEW], (uintptr_t)build.line));
	uint32_t difference = suspects_difference_at(suspects, site, key, build);

	vec_each (id, &suspects->of_site[site]) {
		struct suspect *suspect = &suspects->list.items[*id];

		suspect->doubts |= doubt_if(are_recorded && suspect->sites[0] == site &&
						    suspect->evidence != EVIDENCE_OWN_LINES,
					    DOUBT_OTHER_FLAGS);
	}
	suspects_mark(suspects, site,
		      (struct suspect){are_recorded ? EVIDENCE_FLAGS : EVIDENCE_LIKELY_FLAGS,
				       .difference = difference},
		      NO_ID);
	if (suspects->differences.hunk_count || !are_recorded)
		suspects_mark(suspects, site,
			      (struct suspect){EVIDENCE_LIKELY_FLAGS, .difference = difference},
			      suspects->sites.list.items[site].host);
}

static bool is_edited(const struct suspects *suspects, uint32_t site)
{
	vec_each (id, &suspects->of_site[site])
		if (evidence_rules[suspects->list.items[*id].evidence].is_in_edited_function)
			return true;
	return false;
}

static void suspect_site(struct build_census *census, uint32_t id)
{
	struct suspects *suspects = census->suspects;
	const struct stack_site *site = &suspects->sites.list.items[id];
	uint32_t binary = binary_of(census, site);
	bool has_unit = census->units[id].name && census->units[id].producer;
	struct difference build = has_unit ? build_of(census, id) : (struct difference){0};

	suspects->owns_cost[id] = site->file != NO_ID;
	suspects->has_sources |= census->has_sources[binary];
	if (has_unit && records_other_flags(&build)) {
		suspect_flags(suspects, id, build);
	} else if (census->query->pairs.binaries.items[binary].rebuilt &&
		   !census->has_sources[binary]) {
		suspects->owns_cost[id] = true;
		mark(suspects, id, EVIDENCE_BINARY, binary,
		     (struct difference){.kind = CAUSE_BINARY});
	} else if (has_unit) {
		/* In a file that cannot be compared, an edit is likelier than a whim of the
		 * compiler. */
		struct difference whim = {.kind = has_source(suspects, site) ? CAUSE_BUILD
									     : CAUSE_BINARY};

		if (build.line)
			suspect_flags(suspects, id, build);
		if (is_edited(suspects, id))
			return;
		mark(suspects, id, EVIDENCE_RECOMPILED, site->host, whim);
		mark(suspects, id, EVIDENCE_RECOMPILED, unit_key(census, id, LINE_NEW), whim);
	}
}

void suspect_builds(struct suspects *suspects)
{
	struct pool *pool = suspects->pool;
	const struct query *query = suspects->edits->query;
	struct build_census census = {
		suspects,
		query,
		pool_new_array(pool, struct unit_facts, suspects->sites.list.count),
		.of_unit.pool = pool,
		.of_file.pool = pool,
		.has_sources = pool_new_array(pool, bool, query->pairs.binaries.count),
		.changed_lines = build_options_changed_lines(suspects->edits->range),
		.build_ids.pool = pool};

	take_census(&census);
	for (uint32_t id = 0; id < suspects->sites.list.count; id++) {
		job_poll();
		suspect_site(&census, id);
	}
}
