/*
 * An address space through time. Time here is a "moment": the number of changes (history.h) that
 * have happened. There is no record of unmapping; the latest map that covers an address wins.
 */
#pragma once

#include "base/vec.h"

/* The moments from `from` up to, but not including, `until`: how long an answer holds. */
struct span {
	uint32_t from, until;
};

#define SPAN_ALWAYS ((struct span){0, UINT32_MAX})

static inline bool span_has(struct span span, uint32_t moment)
{
	return span.from <= moment && moment < span.until;
}

static inline void span_narrow(struct span *span, struct span to)
{
	span->from = GREATER(span->from, to.from);
	span->until = LESSER(span->until, to.until);
}

struct map {
	uint64_t start, end;
	uint64_t first_offset; /* the frame offset of `start` */
	uint32_t dso;
	uint32_t since; /* the first moment that has it */
};

struct space {
	VEC(struct map) maps; /* in time order */
	/* What a forked process starts with: its parent's maps at that moment. */
	uint32_t parent, forked_at;
	uint32_t ancestors; /* that have maps; known once the history is sealed */

	/* A segment tree over the edges. Each node lists the maps that cover it, oldest first. */
	VEC(uint64_t) edges;
	uint32_t *list_starts, *lists;
};

/* Call it once every map is in. */
void space_seal(struct space *space, struct pool *pool);
/* The space's own map at an address and a moment, or NULL. Narrows `span` to when that holds. */
const struct map *space_find(const struct space *space, uint64_t address, uint32_t moment,
			     struct span *span);
