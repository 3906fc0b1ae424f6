#include "base/guard.h"

#include <assert.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/lock.h"

enum {
	MAX_HELD_LOCKS = 16
};

struct guard {
	sigjmp_buf landing;
	struct guard *outer;
	size_t locks_outside;
	const char *mapped_path;
};

static _Thread_local struct guard *innermost;
static _Thread_local struct error *raised; /* NULL after a SIGBUS, whose handler cannot allocate */
static _Thread_local pthread_mutex_t *held[MAX_HELD_LOCKS];
static _Thread_local size_t held_count;

static struct error *run(const char *mapped_path, struct error *(*body)(void *), void *argument)
{
	struct guard guard;
	struct error *error;

	guard.outer = innermost;
	guard.locks_outside = held_count;
	guard.mapped_path = mapped_path || !innermost ? mapped_path : innermost->mapped_path;
	if (sigsetjmp(guard.landing, 0) == 0) {
		innermost = &guard;
		error = body(argument);
	} else {
		while (held_count > guard.locks_outside)
			pthread_mutex_unlock(held[--held_count]);
		error = raised ? TAKE(raised)
			       : error_new(ERROR_FILE_CHANGED,
					   "%s was cut short while it was being read; ask again",
					   guard.mapped_path);
	}
	innermost = guard.outer;
	return error;
}

struct error *guard_run(struct error *(*body)(void *), void *argument)
{
	return run(NULL, body, argument);
}

void guard_raise(struct error *error)
{
	short_lock_forbids("unwind");
	if (!innermost) {
		fprintf(stderr, "perfqd: %s\n", error->message);
		abort();
	}
	raised = error;
	siglongjmp(innermost->landing, 1);
}

void guard_lock(pthread_mutex_t *mutex)
{
	assert(held_count < MAX_HELD_LOCKS);
	pthread_mutex_lock(mutex);
	held[held_count++] = mutex;
}

bool guard_lock_within(pthread_mutex_t *mutex, long milliseconds)
{
	struct timespec deadline;

	assert(held_count < MAX_HELD_LOCKS);
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_nsec += milliseconds * 1000000;
	deadline.tv_sec += deadline.tv_nsec / 1000000000;
	deadline.tv_nsec %= 1000000000;
	if (pthread_mutex_timedlock(mutex, &deadline) != 0)
		return false;
	held[held_count++] = mutex;
	return true;
}

void guard_unlock(pthread_mutex_t *mutex)
{
	assert(held_count > 0 && held[held_count - 1] == mutex);
	held_count--;
	pthread_mutex_unlock(mutex);
}

static void on_bus_error(int number)
{
	if (innermost && innermost->mapped_path)
		siglongjmp(innermost->landing, 1);
	signal(number, SIG_DFL);
	raise(number);
}

static void install_handler(void)
{
	/* SA_NODEFER, because the jump restores no signal mask. */
	struct sigaction action = {.sa_handler = on_bus_error, .sa_flags = SA_NODEFER};

	sigaction(SIGBUS, &action, NULL);
}

struct error *guard_run_mapped(const char *path, struct error *(*body)(void *), void *argument)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install_handler);
	return run(path, body, argument);
}
