/*
 * Some faults can strike in the middle of any loop: memory runs out, the job is cancelled, a file
 * changes while it is read, or a limit is reached. They unwind to the nearest guard_run() of their
 * thread, so that the loops need no error paths. That is safe under these rules:
 *
 * - What a job holds belongs to a pool (pool.h), descriptors and references too (pool_defer).
 * - A mutex that is held across an allocation or a poll is taken with guard_lock(), and what it
 *   protects is consistent at each allocation. Any other is a short lock (lock.h).
 * - A callback of a library neither allocates from a pool nor polls, unless it has its own guard.
 */
#pragma once

#include <pthread.h>

#include "base/error.h"

/* Returns the error of `body`, or the one raised inside it. Guards nest. */
struct error *guard_run(struct error *(*body)(void *), void *argument);
/* Unwinds to the nearest guard, which takes the error. Aborts if there is none. */
_Noreturn void guard_raise(struct error *error);

/* A lock that unwinding releases. Release in reverse order. */
void guard_lock(pthread_mutex_t *mutex);
/* Likewise, but false if the mutex stays busy for that long. */
bool guard_lock_within(pthread_mutex_t *mutex, long milliseconds);
void guard_unlock(pthread_mutex_t *mutex);

/*
 * Runs `body`, turning a SIGBUS of this thread into a `file-changed` error about `path`. Only for
 * our own code over a mapped file: a jump out of a library is not safe. A guard inside `body`
 * catches the SIGBUS first, as it does any other fault.
 */
struct error *guard_run_mapped(const char *path, struct error *(*body)(void *), void *argument);
