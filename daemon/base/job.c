#include "base/job.h"

#include "base/guard.h"
#include "base/lock.h"

static _Thread_local struct job *current;

struct error *job_run(struct job *job, struct error *(*body)(void *), void *argument)
{
	struct job *outer = current;

	current = job;
	struct error *error = guard_run(body, argument);
	current = outer;
	return error;
}

struct job *job_current(void)
{
	return current;
}

void job_poll(void)
{
	short_lock_forbids("poll");
	if (!current)
		return;
	if (current->polls_left > 0 && --current->polls_left == 0)
		current->cancelled = true;
	if (current->cancelled)
		guard_raise(error_new(ERROR_CANCELLED, "the request was cancelled"));
}

void job_progress(const char *stage, const char *path, uint64_t done, uint64_t total)
{
	job_poll();
	if (current && current->on_progress)
		current->on_progress(current, &(struct progress){stage, path, done, total});
}

void job_lock(pthread_mutex_t *mutex)
{
	while (!guard_lock_within(mutex, 20))
		job_poll();
}
