/*
 * Keeps the binaries and sources of profiles that have been asked about: the sources in memory, and
 * both in the store. After that it fills the store's cache. Any thread.
 *
 * No job is cancelled for its memory, since it may be saving the only copy of a binary. A request
 * that needs that memory unwinds, and then waits for the job (oom_retry.h). It must not wait inside
 * the allocation, where it may hold a lock that the job needs.
 */
#pragma once

#include "base/warnings.h"
#include "profile/profile.h"
#include "source/source.h"

/*
 * Does small binaries at once, and the others in the background when `pool` goes. Each binary is
 * done only once. With `waits`, it returns when all are kept, by this call or by an earlier one.
 * It then starts nothing for the cache, as the caller may be about to measure another run.
 */
struct error *source_retention_start(struct pool *pool, struct profile *profile,
				     const struct symbol_options *options,
				     const struct source_options *sources, bool waits);
/* Stores all at once, even what git or a package holds, and warns of each binary that is lacking.
 */
struct error *source_retention_keep_all(struct pool *pool, struct profile *profile,
					const struct symbol_options *options,
					const struct source_options *sources,
					struct warnings *warnings);

size_t source_retention_job_count(void);
/* Returns when no job is under way. */
void source_retention_await(void);
/* Cancels the jobs under way, which log what they have not kept. */
void source_retention_cancel(void);
/* Cancels only the jobs that have nothing left to write but the cache. */
void source_retention_cancel_caching(void);
