/* Runs the scan, and puts what its lanes collected back in the order of the file. */
#pragma once

#include "profile/shard.h"

struct collected_batch {
	size_t shard;
	const struct batch_mark *mark; /* mark[1] is its end */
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
/* Replays the changes of a first pass in time order. */
void collect_history(struct pool *scratch, const struct collection *collection,
		     struct history *history);
