/*
 * A difference between the sides is a candidate for a cause. A suspect is one way in which it could
 * have changed costs: the stacks that it would have changed, and how plausible that is beforehand.
 */
#pragma once

#include "query/explain/stack_sites.h"

enum {
	SUSPECT_SITES = 3
};

struct suspect {
	enum evidence evidence;
	uint32_t difference;
	unsigned doubts;
	const char *link; /* the name through which it reaches its stacks, or NULL */
	/* The dearest, each in another host; NO_ID where there are fewer. */
	uint32_t sites[SUSPECT_SITES];
	uint32_t last_site;
};

struct suspects {
	struct edits *edits;
	struct pool *pool;
	struct differences differences;
	struct stack_sites sites;
	VEC(struct suspect) list;
	id_vec *of_site;
	bool *owns_cost; /* by site: whether libraries and the kernel below it are its own code */
	bool has_sources;

	struct interner keys;
	struct idmap difference_ids;   /* of those that are no hunks */
	struct idmap site_of_function; /* the dearest, by file and item */
};

struct suspects *suspects_gather(struct edits *edits);
/* The suspect of an edit's own lines, its reach or its function; NO_ID if those have no samples. */
uint32_t suspects_of_edit(const struct suspects *suspects, uint32_t difference,
			  enum evidence evidence);

/* The dearest site of the function that an edit is in, or NO_ID. */
static inline uint32_t suspects_site_around(const struct suspects *suspects,
					    const struct difference *edit)
{
	return idmap_get(&suspects->site_of_function,
			 pack_ids(edit->files[LINE_NEW], edit->hunk.items[LINE_NEW]));
}

static inline const struct difference *difference_of(const struct suspects *suspects,
						     const struct suspect *suspect)
{
	return &suspects->differences.list.items[suspect->difference];
}

/* The rest is for those that gather them. */

/*
 * Adds a site to the suspect that has the evidence and the difference of `model`, or else makes one
 * like it. `scope` tells apart several such. A suspect must get its sites in order.
 */
void suspects_mark(struct suspects *suspects, uint32_t site, struct suspect model, uint64_t scope);
/* The difference of a build, a binary or a dependency with this key; a new one is like `model`. */
uint32_t suspects_difference_at(struct suspects *suspects, uint32_t site, uint64_t key,
				struct difference model);

void suspect_hunks(struct suspects *suspects);
void suspect_names(struct suspects *suspects);
void suspect_builds(struct suspects *suspects);
void suspect_dependencies(struct suspects *suspects);
