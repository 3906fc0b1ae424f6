/* The members of a profile, for queries. Whatever they point to lasts as long as the profile. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/warnings.h"
#include "profile/profile.h"
#include "profile/shard.h"

struct claims;
struct deep_index;

struct profile {
	struct pool *pool;
	struct shared shared;
	struct recording *recording;
	/* Those of the file, then those that are derived from its switch records. */
	VEC(struct event) events;
	uint32_t recorded_events;
	int64_t started_ns; /* wall clock; 0 if unknown */
	/* NULL for a recording of perf's; else the name of its format, such as "pprof". */
	const char *imported_from;
	const char *left_out; /* a sentence on what the import could not take, or NULL */
	/* What only perf says. In an imported profile it is all zero, which means unknown. */
	struct header header;
	struct history history;
	struct tally tally;
	struct scan_outcome outcome;
	struct index *index; /* has no unwound frames and no branches: see deep.h */
	/* If set, `index` has only the sampled frames, and their callers are in the deep index. */
	bool left_out_stacks;

	/* Made on first use. */
	pthread_mutex_t claims_lock, deep_lock;
	_Atomic(struct claims *) claims;
	_Atomic(struct deep_index *) deep;
};

static inline const struct dso *profile_dso(const struct profile *profile, uint32_t dso)
{
	return &profile->history.dsos.list.items[dso];
}

static inline uint32_t profile_dso_count(const struct profile *profile)
{
	return (uint32_t)profile->history.dsos.list.count;
}

/* Samples and other records that the kernel could not deliver. */
uint64_t profile_lost(const struct profile *profile);
/* Those, as a part of themselves and the samples that were kept. */
double profile_lost_part(const struct profile *profile);
/* The part of its CPU time in which the kernel had stopped sampling; below 1. */
double profile_throttled_part(const struct profile *profile);
/* Warns of lost, cut and damaged records. `path` is what the request calls the recording. */
void profile_add_warnings(const struct profile *profile, const char *path,
			  struct warnings *warnings);
