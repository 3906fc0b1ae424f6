#include "base/parallel.h"

#include <sched.h>

#include "base/guard.h"
#include "base/job.h"
#include "base/lock.h"

static size_t chosen_threads;
/* The threads inside parallel_for(), so that nested and concurrent loops do not oversubscribe. */
static atomic_size_t working;
static _Thread_local bool counted;

struct loop {
	struct error *(*step)(void *, size_t);
	void *context;
	struct job *job;
	size_t count;
	atomic_size_t next;
	pthread_mutex_t lock;
	struct error *error;
	size_t error_index;
};

struct turn {
	struct loop *loop;
	size_t index;
};

void parallel_set_threads(size_t threads)
{
	chosen_threads = threads;
}

size_t parallel_threads(void)
{
	size_t threads = chosen_threads;
	cpu_set_t cores;

	if (!threads)
		threads =
			sched_getaffinity(0, sizeof(cores), &cores) ? 1 : (size_t)CPU_COUNT(&cores);
	return LESSER(threads, PARALLEL_MAX_THREADS);
}

static struct error *take_turn(void *argument)
{
	const struct turn *turn = argument;

	return turn->loop->step(turn->loop->context, turn->index);
}

static void note_failure(struct loop *loop, size_t index, struct error *error)
{
	loop->next = loop->count;
	short_lock(&loop->lock);
	if (!loop->error || index < loop->error_index) {
		error_free(loop->error);
		loop->error = error;
		loop->error_index = index;
	} else {
		error_free(error);
	}
	short_unlock(&loop->lock);
}

static void take_turns(struct loop *loop)
{
	for (size_t index; (index = loop->next++) < loop->count;) {
		struct error *error = job_run(loop->job, take_turn, &(struct turn){loop, index});

		if (error)
			note_failure(loop, index, error);
	}
}

static void *assist(void *loop)
{
	counted = true;
	take_turns(loop);
	working--;
	return NULL;
}

static bool start_assistant(struct loop *loop, size_t threads, pthread_t *thread)
{
	if (working++ < threads && pthread_create(thread, NULL, assist, loop) == 0)
		return true;
	working--;
	return false;
}

struct error *parallel_for(size_t count, struct error *(*step)(void *, size_t), void *context)
{
	struct loop loop = {step, context, job_current(), count, .lock = PTHREAD_MUTEX_INITIALIZER};
	pthread_t assistants[PARALLEL_MAX_THREADS];
	size_t started = 0, threads = count > 1 ? parallel_threads() : 1;
	bool nested = counted;

	counted = true;
	working += !nested;
	while (started + 1 < LESSER(count, threads) &&
	       start_assistant(&loop, threads, &assistants[started]))
		started++;
	take_turns(&loop);
	/* While this thread waits, its core is free for the loops that its assistants nest. */
	working--;
	while (started)
		pthread_join(assistants[--started], NULL);
	working += nested;
	counted = nested;
	return loop.error;
}

struct sure_step {
	void (*step)(void *, size_t);
	void *context;
};

static struct error *take_sure_step(void *argument, size_t index)
{
	const struct sure_step *sure = argument;

	sure->step(sure->context, index);
	return NULL;
}

void parallel_each(size_t count, void (*step)(void *, size_t), void *context)
{
	struct error *error =
		parallel_for(count, take_sure_step, &(struct sure_step){step, context});

	if (error)
		guard_raise(error);
}
