/*
 * Turns a shard's run-time addresses and stacks into an index's frames and stacks. Each answer is
 * kept with the span of moments that it holds for, so the work follows distinct stacks, not
 * samples.
 */
#pragma once

#include "profile/shard.h"

struct resolver;

/* What all the resolvers of an index share. */
struct frame_finder {
	struct idmap *by_dso; /* from an offset to its frame */
	/*
	 * For each frame, the stack that has only that frame, or NO_ID. In a recording without
	 * callers, every stack is of this kind.
	 */
	id_vec lone_stacks;
};
struct resolver *resolver_create(struct pool *scratch, const struct shard *shard,
				 const struct history *history, struct index *index,
				 struct frame_finder *finder);

/* Each of these narrows `span` to the moments that have the same answer. */
uint32_t resolve_address(struct resolver *resolver, uint32_t address, uint32_t pid, uint32_t moment,
			 struct span *span);
uint32_t resolve_stack(struct resolver *resolver, uint32_t node, uint32_t pid, uint32_t moment,
		       struct span *span);
/* The stack `base` of the index, continued by the frames of `node`. */
uint32_t resolve_stack_below(struct resolver *resolver, uint32_t base, uint32_t node, uint32_t pid,
			     uint32_t moment, struct span *span);
/* The stack of one frame that stands for all unknown code. */
uint32_t resolve_unknown_stack(struct resolver *resolver);
/* These start fetching what resolve_stack() will read. The second reads what the first fetched. */
void resolve_prefetch_address(const struct resolver *resolver, uint32_t node);
void resolve_prefetch_stack(const struct resolver *resolver, uint32_t node);
