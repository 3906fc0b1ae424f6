/* Keeps the sources of profiles that have been asked about, in the background. Any thread. */
#pragma once

#include "profile/profile.h"
#include "source/source.h"

/*
 * Keeps the sources of small binaries at once, and those of the others in the background after the
 * call's reply. Each binary is done only once.
 */
struct error *source_retention_start(struct pool *pool, struct profile *profile,
				     const struct symbol_options *options,
				     const struct source_options *sources);

size_t source_retention_job_count(void);
/* Cancels the retention jobs under way; a later call takes them up again. */
void source_retention_cancel(void);
/*
 * Cancels those jobs and waits a moment, so that the profiles that they hold can be evicted. False
 * if none ended.
 */
bool source_retention_give_way(void);
