#include "server/work/oom_retry.h"

#include <unistd.h>

#include "server/process/clock.h"

enum {
	MAX_RETRIES = 4,
	PATIENCE_MS = 2000,
	POLL_INTERVAL_US = 1000
};

static atomic_size_t present, arrivals;
static atomic_bool somebody_retries;

/* Sets *failed_beside_others if it ran out of memory, and was not alone all the time. */
static struct error *attempt_once(struct error *(*attempt)(void *), void *argument,
				  bool *failed_beside_others)
{
	size_t arrival = ++arrivals;
	bool had_company = present++ > 0;
	struct error *error = attempt(argument);

	present--;
	*failed_beside_others = error && error->kind == ERROR_MEMORY && !error->is_permanent &&
				(had_company || arrivals != arrival);
	return error;
}

/* False if the job was cancelled first. */
static bool take_turn(const struct job *job)
{
	while (atomic_exchange(&somebody_retries, true)) {
		if (job->cancelled)
			return false;
		usleep(POLL_INTERVAL_US);
	}
	return true;
}

static void await_room(const struct job *job)
{
	int64_t deadline = clock_ms() + PATIENCE_MS;

	while (present && !job->cancelled && clock_ms() < deadline)
		usleep(POLL_INTERVAL_US);
}

struct error *oom_retry(const struct job *job, struct error *(*attempt)(void *), void *argument)
{
	bool failed_beside_others;
	struct error *error = attempt_once(attempt, argument, &failed_beside_others);

	if (!failed_beside_others || !take_turn(job))
		return error;
	for (int retry = 0; failed_beside_others && retry < MAX_RETRIES; retry++) {
		error_free(error);
		await_room(job);
		error = attempt_once(attempt, argument, &failed_beside_others);
	}
	somebody_retries = false;
	return error;
}

void oom_retry_begin_background(void)
{
	present++;
}

void oom_retry_end_background(void)
{
	present--;
}
