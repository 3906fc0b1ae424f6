/* Suspects a package of Cargo's or Go's that the sides have in different versions. */
#include "base/hash.h"
#include "base/job.h"
#include "query/explain/suspects.h"
#include "source/package.h"

/* The packages that are on the stacks of one side. */
struct side_packages {
	struct idmap versions; /* a set, by name and version */
	struct idmap unshared; /* by name: a site of a version that the other side lacks */
};

static uint64_t key_of_version(struct package package)
{
	return hash_text(package.version, hash_text(package.name, 0));
}

static const struct package *packages_of_sites(struct pool *pool, const struct stack_sites *sites)
{
	struct package *packages = pool_new_array(pool, struct package, sites->list.count);
	struct idmap first_of_file = {.pool = pool};

	for (uint32_t id = 0; id < sites->list.count; id++) {
		const struct source_file *file = sites->list.items[id].source;
		uint32_t first = idmap_get_or_put(&first_of_file, (uintptr_t)file, id);

		job_poll_at(id);
		if (file)
			packages[id] =
				first == id ? package_of_path(pool, file->path) : packages[first];
	}
	return packages;
}

void suspect_dependencies(struct suspects *suspects)
{
	struct pool *pool = suspects->pool;
	const struct stack_site *sites = suspects->sites.list.items;
	const struct package *packages = packages_of_sites(pool, &suspects->sites);
	struct side_packages sides[] = {{{.pool = pool}, {.pool = pool}},
					{{.pool = pool}, {.pool = pool}}};
	size_t count = suspects->sites.list.count;

	for (uint32_t id = 0; id < count; id++)
		if (packages[id].name)
			idmap_put(&sides[sites[id].side].versions, key_of_version(packages[id]),
				  id);
	for (uint32_t id = 0; id < count; id++)
		if (packages[id].name && idmap_get(&sides[!sites[id].side].versions,
						   key_of_version(packages[id])) == NO_ID)
			idmap_put(&sides[sites[id].side].unshared, hash_text(packages[id].name, 0),
				  id);
	for (uint32_t id = 0; id < count; id++) {
		uint64_t key = packages[id].name ? hash_text(packages[id].name, 0) : 0;
		uint32_t old = idmap_get(&sides[LINE_OLD].unshared, key),
			 new = idmap_get(&sides[LINE_NEW].unshared, key);

		if (old == NO_ID || new == NO_ID)
			continue;

		struct difference bump = {
			CAUSE_DEPENDENCY, .package = packages[id].name,
			.settings = {packages[old].version, packages[new].version}};

		suspects->owns_cost[id] = true;
		suspects_mark(suspects, id,
			      (struct suspect){EVIDENCE_DEPENDENCY,
					       .difference = suspects_difference_at(suspects, id,
										    key, bump)},
			      0);
	}
}
