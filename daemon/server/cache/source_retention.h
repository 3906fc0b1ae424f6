/* Keeps the sources of profiles that have been asked about, in the background. Any thread. */
#pragma once

#include "profile/profile.h"
#include "source/source.h"

/* Does a small binary at once, and the others when `pool` goes. Each only once. */
struct error *source_retention_start(struct pool *pool, struct profile *profile,
				     const struct symbol_options *options,
				     const struct source_options *sources);

size_t source_retention_job_count(void);
/* Cancels the retention jobs under way; a later call takes them up again. */
void source_retention_cancel(void);
/* Cancels them and waits a moment, for the memory of the profiles that they hold. False if none
 * ended. */
bool source_retention_give_way(void);
