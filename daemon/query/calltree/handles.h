/* How a later request can name a node: by its id to expand it, or by its context to select it. */
#pragma once

#include "base/buffer.h"
#include "query/calltree/walk.h"

struct handles {
	const struct paths *paths;
	uint32_t fingerprint;
	const char *selected;	/* the context that the subject's calls were selected by, or "" */
	const char **spellings; /* by function, on first use */
	struct buffer text;
};

struct handles handles_for(const struct paths *paths);
/* These are of the walk's present node, which gathers no others. They last until the next call. */
const char *handles_id(struct handles *handles, const struct tree_walk *walk);
const char *handles_context(struct handles *handles, const struct tree_walk *walk);
/* The function, as a pair id, whose calls that context selects. */
uint32_t handles_subject(const struct tree_walk *walk);

/* Routes a shape to the node of an id. */
struct error *handles_expand(const struct handles *handles, const char *id,
			     struct tree_shape *shape);
