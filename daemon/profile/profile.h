/* One recording, indexed. Immutable to its users, shared, and for any thread. */
#pragma once

#include "base/error.h"
#include "base/shared.h"
#include "perfdata/recording.h"
#include "symbols/find/claim.h"

struct profile;

/*
 * Indexes the recording, as part of the current job, and takes hold of its sampled binaries. The
 * profile takes the recording over, on failure too. It is held by `holder`.
 */
struct error *profile_load(struct pool *holder, struct recording *recording,
			   const struct symbol_options *options, struct profile **out);
struct shared *profile_shared(struct profile *profile);

const struct recording *profile_recording(const struct profile *profile);
uint64_t profile_sample_count(const struct profile *profile);
/* False for a recording that is cut, damaged, or still being written. */
bool profile_is_complete(const struct profile *profile);
/* The index and its views; binaries are counted apart (symbols/registry.h). */
size_t profile_bytes(const struct profile *profile);
