#include "server/work/priority.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/lock.h"
#include "server/process/clock.h"

enum {
	LONG_WORK_MS = 20,
	NICENESS = 10
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, effort) efforts;

/* On Linux each thread has its own nice value, which the threads that it starts inherit. */
static void lower(pid_t thread)
{
	setpriority(PRIO_PROCESS, (id_t)thread,
		    getpriority(PRIO_PROCESS, (id_t)getpid()) + NICENESS);
}

void effort_begin(struct effort *effort)
{
	effort->thread = gettid();
	effort->began_ms = clock_ms();
	effort->is_lowered = false;
	short_lock(&lock);
	LIST_INSERT_HEAD(&efforts, effort, link);
	short_unlock(&lock);
}

void effort_end(struct effort *effort)
{
	short_lock(&lock);
	LIST_REMOVE(effort, link);
	short_unlock(&lock);
}

void effort_follow(const struct effort *effort)
{
	static _Thread_local bool has_followed;

	if (effort->is_lowered && !has_followed) {
		has_followed = true;
		lower(gettid());
	}
}

void priority_make_way(void)
{
	int64_t now = clock_ms();

	short_lock(&lock);
	for (struct effort *effort = LIST_FIRST(&efforts); effort;
	     effort = LIST_NEXT(effort, link)) {
		if (!effort->is_lowered && now - effort->began_ms >= LONG_WORK_MS) {
			effort->is_lowered = true;
			lower(effort->thread);
		}
	}
	short_unlock(&lock);
}
