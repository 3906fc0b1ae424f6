/* For each name in the sources, the differences that can change what it does or holds. */
#pragma once

#include "query/explain/suspects.h"

enum name_role {
	NAME_DEFINED, /* by a changed macro, type or variable, or by one that is built from it */
	NAME_OF_FUNCTION, /* that was edited, or of a short one that calls it */
	NAME_OF_DATA,	  /* a member or a variable that an edit or a changed constant sets */
	NAME_CALLED,	  /* by an added line */
};

struct name_owner {
	uint32_t difference, next;
	uint32_t steps; /* the definitions between the difference and the name */
	const char *name;
	bool is_value; /* the name stands for another value or expression now, not another type */
};

struct name_index {
	struct suspects *suspects;
	struct idmap first_owner; /* by role and name */
	VEC(struct name_owner) owners;
	struct idmap
		variables; /* the names of those outside of functions, and of classes' members */
};

#define owner_each(id, index, role, hash)                                                         \
	for (uint32_t id = idmap_get(&(index)->first_owner, pack_ids(role, hash)); (id) != NO_ID; \
	     (id) = (index)->owners.items[id].next)

struct name_index name_index_build(struct suspects *suspects);
/* Whether a word is a member, or a variable that outlives its function. */
bool name_is_data(const struct name_index *index, const struct source_items *items,
		  const struct lexeme *word);

static inline const struct difference *name_owner_difference(const struct name_index *index,
							     uint32_t owner)
{
	return &index->suspects->differences.list.items[index->owners.items[owner].difference];
}
