/* What the files that link changes to sites by a name share. */
#pragma once

#include "query/explain/name_index.h"

/* Adds a site to the suspect of an owner. Returns the suspect if it is new, and else NULL. */
struct suspect *mark_by_name(struct name_index *index, uint32_t site, enum evidence evidence,
			     uint32_t owner_id, uint64_t scope);
/* `id` is a site, and `items` are those of its file. */
void mark_by_conditions(struct name_index *index, uint32_t id, const struct source_items *items);
