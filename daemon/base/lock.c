#include "base/lock.h"

#include <stdio.h>
#include <stdlib.h>

static _Thread_local unsigned held_count;

void short_lock(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	held_count++;
}

void short_unlock(pthread_mutex_t *mutex)
{
	held_count--;
	pthread_mutex_unlock(mutex);
}

void short_lock_check(const char *action)
{
	if (!held_count)
		return;
	fprintf(stderr, "perfqd: a thread must not %s under a short lock\n", action);
	abort();
}
