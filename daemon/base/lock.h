/*
 * A short lock is a mutex under which nothing allocates from a pool, polls, unwinds or ends a hold
 * (shared.h). Any allocation can evict a profile, and eviction takes such locks; and unwinding does
 * not release them. A build with checks aborts where this is broken, whether or not memory is short
 * at that moment. Every other mutex is taken with guard_lock().
 */
#pragma once

#include <pthread.h>

#include "config.h"

void short_lock(pthread_mutex_t *mutex);
void short_unlock(pthread_mutex_t *mutex);

/* Aborts if this thread holds a short lock. `action` is what it was about to do. */
void short_lock_check(const char *action);

static inline void short_lock_forbids(const char *action)
{
	if (ENABLE_CHECKS)
		short_lock_check(action);
}
