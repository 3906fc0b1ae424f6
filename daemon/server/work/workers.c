#include "server/work/workers.h"

#include "base/lock.h"
#include "server/process/clock.h"
#include "server/process/limits.h"

enum {
	IDLE_LIFE_MS = 5000
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_task = PTHREAD_COND_INITIALIZER;
static STAILQ_HEAD(, work_item) tasks = STAILQ_HEAD_INITIALIZER(tasks);
static size_t queued, workers, idle;

/* NULL if the worker has been idle for long, and has left the pool. */
static struct work_item *take_task(void)
{
	struct timespec deadline = clock_deadline(IDLE_LIFE_MS);

	short_lock(&lock);
	while (!queued && pthread_cond_clockwait(&has_task, &lock, CLOCK_MONOTONIC, &deadline) == 0)
		continue;
	struct work_item *task = STAILQ_FIRST(&tasks);

	idle--;
	if (task) {
		STAILQ_REMOVE_HEAD(&tasks, link);
		queued--;
	} else {
		workers--;
	}
	short_unlock(&lock);
	return task;
}

/* A worker cannot raise its priority again, so a lowered one leaves, unless tasks would wait. */
static bool stays(bool is_lowered)
{
	short_lock(&lock);
	bool staying = !is_lowered || queued > idle;

	idle += staying;
	workers -= !staying;
	short_unlock(&lock);
	return staying;
}

static void *work(UNUSED void *argument)
{
	bool is_lowered = false, staying = true;

	for (struct work_item *task; staying && (task = take_task());) {
		effort_begin(&task->effort);
		task->run(task);
		effort_end(&task->effort);
		is_lowered |= task->effort.is_lowered;
		/* Idle before the reply goes out, or the client's next request starts a thread. */
		staying = stays(is_lowered);
		loop_post(&task->done);
	}
	return NULL;
}

/* Under the lock. Returns an errno value. */
static int add_worker(void)
{
	pthread_t thread;
	int failure = pthread_create(&thread, NULL, work, NULL);

	if (!failure) {
		pthread_detach(thread);
		workers++;
		idle++;
	}
	return failure;
}

struct error *workers_submit(struct work_item *task)
{
	short_lock(&lock);
	int failure = queued >= idle && workers < MAX_WORKERS ? add_worker() : 0;
	bool is_taken = workers > 0;

	if (is_taken) {
		STAILQ_INSERT_TAIL(&tasks, task, link);
		queued++;
	}
	short_unlock(&lock);
	pthread_cond_signal(&has_task);
	return is_taken ? NULL : error_errno(failure, "cannot start a thread");
}
