/* Work that can be cancelled and that reports progress. Each thread has a current job. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"

struct progress {
	const char *stage; /* "load", "unwind", ... */
	const char *path;
	uint64_t done, total;
};

/* A zeroed job is ready to run. */
struct job {
	atomic_bool cancelled; /* set from any thread */
	/* Optional. Called often, and from every thread that works for the job. */
	void (*on_progress)(struct job *job, const struct progress *progress);
	void *owner;
	struct inputs *inputs; /* see inputs_record_in() */
	/* For fault sweeps: above 0, the job cancels itself after this many polls. */
	atomic_long polls_left;
};

/* Runs `body` under a guard, with `job` as this thread's current job. */
struct error *job_run(struct job *job, struct error *(*body)(void *), void *argument);
/* NULL outside job_run(). */
struct job *job_current(void);

/* Unwinds with `cancelled` if the current job is. Long loops call it every few milliseconds. */
void job_poll(void);
/* Reports the current job's progress, and then does what job_poll() does. */
void job_progress(const char *stage, const char *path, uint64_t done, uint64_t total);

/* guard_lock() for a mutex that another job may hold for long: the wait can be cancelled. */
void job_lock(pthread_mutex_t *mutex);

/* Polls once in many steps, for a loop whose steps are cheap. */
static inline void job_poll_at(size_t step)
{
	if (step % 65536 == 0)
		job_poll();
}
