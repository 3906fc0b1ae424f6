#include "profile/idle.h"

#include "base/job.h"

enum {
	/* A thread with less than this part of the busiest one's CPU time is a bystander. */
	BYSTANDER_PART = 10,
	/* A thread is parked if one wait is this many times as long as all its work. */
	PARKED_FACTOR = 4,
	/* A thread has finished when less than this part of its work is left. */
	FINISHED_PART = 100
};

/* A time in which every thread was blocked. */
struct stall {
	uint64_t start, end;
	uint32_t ended_wait;	/* the phase whose end ended it, or NO_ID */
	bool leads_to_progress; /* more followed than one bystander's waking and blocking again */
};

struct accounting {
	struct pool *pool;
	struct phases *phases;
	uint64_t most_cpu_time;
	/* By state: the weights of the threads that are in it, and are not idle. */
	uint64_t weights[THREAD_STATE_COUNT];
	double blocked, preempted;
	VEC(struct stall) stalls;
};

static const struct thread *thread_of(const struct accounting *accounting,
				      const struct phase *phase)
{
	return &accounting->phases->threads.items[phase->thread];
}

static bool is_bystander(const struct accounting *accounting, const struct phase *phase)
{
	return thread_of(accounting, phase)->cpu_time < accounting->most_cpu_time / BYSTANDER_PART;
}

static bool looks_idle(const struct accounting *accounting, const struct phase *wait)
{
	uint64_t work = thread_of(accounting, wait)->cpu_time;

	return wait->awaits_child || is_bystander(accounting, wait) ||
	       phase_length(wait) / PARKED_FACTOR > work ||
	       work - wait->cpu_time_before <= work / FINISHED_PART;
}

/* Threads count by their CPU time, so the split follows those that do the work. */
static uint64_t weight_of(const struct accounting *accounting, const struct phase *phase)
{
	return phase->idle_time ? 0 : thread_of(accounting, phase)->cpu_time + 1;
}

static bool is_stalled(const struct accounting *accounting)
{
	return !accounting->weights[THREAD_RUNNING] && !accounting->weights[THREAD_PREEMPTED];
}

static void share_out(struct accounting *accounting, uint64_t length)
{
	double blocked = (double)accounting->weights[THREAD_BLOCKED],
	       preempted = (double)accounting->weights[THREAD_PREEMPTED],
	       all = blocked + preempted + (double)accounting->weights[THREAD_RUNNING];

	accounting->blocked += (double)length * (is_stalled(accounting) ? 1 : blocked / all);
	accounting->preempted += is_stalled(accounting) ? 0 : (double)length * preempted / all;
}

static void note_progress(struct accounting *accounting, const struct phase *phase,
			  bool was_stalled)
{
	struct stall *stall = vec_last(&accounting->stalls);

	if (was_stalled)
		stall->ended_wait = phase->previous;
	stall->leads_to_progress |=
		stall->ended_wait == NO_ID || phase->state == THREAD_GONE ||
		phase->thread != accounting->phases->list.items[stall->ended_wait].thread ||
		!is_bystander(accounting, phase);
}

static void enter_phase(struct accounting *accounting, struct phase *phase, uint64_t next_change)
{
	bool was_stalled = is_stalled(accounting);

	if (accounting->stalls.count)
		note_progress(accounting, phase, was_stalled);
	if (phase->previous != NO_ID) {
		const struct phase *previous = &accounting->phases->list.items[phase->previous];

		accounting->weights[previous->state] -= weight_of(accounting, previous);
	}
	if (phase->state == THREAD_BLOCKED && looks_idle(accounting, phase))
		phase->idle_time = phase_length(phase);
	accounting->weights[phase->state] += weight_of(accounting, phase);
	share_out(accounting, next_change - phase->start);
	if (is_stalled(accounting))
		vec_push(accounting->pool, &accounting->stalls,
			 (struct stall){phase->start, next_change, NO_ID, false});
}

/* A stall that the recording's end cut short is put down to the busiest thread in it. */
static uint32_t busiest_open_wait(const struct phases *phases)
{
	const struct thread *busiest = NULL;

	vec_each (thread, &phases->threads)
		if (thread->phase != NO_ID &&
		    phases->list.items[thread->phase].state == THREAD_BLOCKED &&
		    (!busiest || thread->cpu_time > busiest->cpu_time))
			busiest = thread;
	return busiest ? busiest->phase : NO_ID;
}

/* While nothing runs, the program waits for the thread that gets it going again. */
static void charge_stalls(struct accounting *accounting)
{
	struct phase *list = accounting->phases->list.items;
	uint32_t awaited = busiest_open_wait(accounting->phases);

	for (size_t i = accounting->stalls.count; i-- > 0;) {
		const struct stall *stall = &accounting->stalls.items[i];

		job_poll_at(i);
		while (awaited != NO_ID && list[awaited].start > stall->start)
			awaited = list[awaited].previous;
		if (stall->leads_to_progress || awaited == NO_ID)
			awaited = stall->ended_wait;
		if (awaited != NO_ID)
			list[awaited].idle_time -=
				LESSER(list[awaited].idle_time, stall->end - stall->start);
	}
}

struct elapsed idle_separate(struct pool *scratch, struct phases *phases)
{
	struct accounting accounting = {scratch, phases, .most_cpu_time = 0};
	struct phase *list = phases->list.items;
	size_t count = phases->list.count;

	if (!count)
		return (struct elapsed){0};
	vec_each (thread, &phases->threads)
		accounting.most_cpu_time = GREATER(accounting.most_cpu_time, thread->cpu_time);
	for (size_t i = 0; i < count; i++) {
		job_poll_at(i);
		enter_phase(&accounting, &list[i], i + 1 < count ? list[i + 1].start : phases->end);
	}
	charge_stalls(&accounting);
	return (struct elapsed){list[0].start, phases->end, accounting.blocked,
				accounting.preempted};
}
