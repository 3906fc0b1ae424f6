/* Joins the shards of a scan into one index, which is the same however the work was shared. */
#pragma once

#include "profile/collect.h"

/* The index has a pool of its own, under `parent`. */
struct index *merge_shards(struct pool *parent, const struct collection *collection,
			   const struct history *history);
