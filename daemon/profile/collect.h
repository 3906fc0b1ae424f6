/* Scans a recording with one shard for each thread, and lists the shards' batches in file order. */
#pragma once

#include "profile/shard.h"

struct collected_batch {
	size_t shard;
	/* Where the batch begins in the shard's lists. It ends where mark[1] begins. */
	const struct batch_mark *mark;
};

struct collection {
	const struct header *header;
	size_t shard_count;
	struct shard **shards;
	VEC(struct collected_batch) batches;
	struct tally tally;
	struct scan_outcome outcome;
};

struct error *collect_records(struct pool *pool, const struct recording *recording,
			      const struct header *header, struct pass_kind pass,
			      struct collection *out);
/* Applies the mappings, forks and names that the first pass found to `history`, in time order. */
void collect_history(struct pool *scratch, const struct collection *collection, const char *symfs,
		     struct history *history);
