/*
 * Requests that each fit in the memory budget may not fit together. One that ran out of memory in
 * company tries again when the others are done, without holding up those that come later.
 */
#pragma once

#include "base/job.h"

/* Runs `attempt`, and again while it is worth it. It must leave nothing behind when it fails. */
struct error *oom_retry(const struct job *job, struct error *(*attempt)(void *), void *argument);
