/*
 * Requests that each fit in the memory budget may not fit together. One that ran out of memory
 * while others were running tries again when they are done, without holding up those that come
 * later.
 */
#pragma once

#include "base/job.h"

/*
 * Runs `attempt`, and again each time it runs out of memory beside other requests. An attempt that
 * fails must leave nothing behind.
 */
struct error *oom_retry(const struct job *job, struct error *(*attempt)(void *), void *argument);

/* Work that holds memory between these two calls is waited for as a request is. */
void oom_retry_begin_background(void);
void oom_retry_end_background(void);
