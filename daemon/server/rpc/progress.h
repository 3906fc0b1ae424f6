/* Turns a job's progress into notifications, at a pace that a person can follow. */
#pragma once

#include <pthread.h>

#include "base/job.h"
#include "server/rpc/message.h"

/* Start one as {.lock = PTHREAD_MUTEX_INITIALIZER}. */
struct progress_throttle {
	pthread_mutex_t lock;
	int64_t window_began_ms;
	/* Hashes of what has already been reported in this window of time. */
	uint64_t subjects[16];
	size_t subject_count;
};

/* Any thread. No message, unless one is due. `id` is JSON text. */
struct message progress_message(struct progress_throttle *throttle, const char *id,
				const struct progress *progress);
