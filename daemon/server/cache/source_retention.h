/* Keeps the sources of profiles that have been asked about, in the background. Any thread. */
#pragma once

#include "server/rpc/method.h"

/* Does a small binary at once, and the others when the call has its reply. Each only once. */
struct error *source_retention_start(struct call *call, struct profile *profile,
				     const struct symbol_options *options);

size_t source_retention_job_count(void);
/* Cancels the retention jobs under way; a later call takes them up again. */
void source_retention_cancel(void);
/* Cancels them and waits a moment, for the memory of the profiles that they hold. False if none
 * ended. */
bool source_retention_give_way(void);
