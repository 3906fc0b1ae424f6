/* Turns one sample's branches, or one call stack, into the frames of its stream. */
#pragma once

#include "query/streams/flow.h"
#include "query/streams/fold.h"

struct hop;

/* Start one as {.pool = pool}, and use it for one sample after another. */
struct path {
	/* key[0] says whether the stream is a loop. The rest are its sites, oldest first. */
	uint32_t *key;
	uint8_t *marks; /* by frame */
	size_t count;	/* of frames */
	double cycles;	/* for one pass; 0 if they were not counted */

	struct pool *pool;
	size_t room;
	struct hop *hops;
	struct fold_item *window, *folded;
};

/* `branches` are newest first, and at least one. */
void path_of_branches(struct path *path, const struct flow_run *run, const struct branch *branches,
		      size_t count);
void path_of_stack(struct path *path, const struct flow_run *own, uint32_t node);
void path_of_frame(struct path *path, const struct flow_run *run, uint32_t frame);
/* Makes a path of the given sites, with only their repeats folded. */
void path_of_sites(struct path *path, const uint32_t *sites, size_t count, bool is_loop);
