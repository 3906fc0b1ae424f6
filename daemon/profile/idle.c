#include "profile/idle.h"

#include <math.h>

#include "base/job.h"

enum {
	/* A thread with less than this part of the busiest one's CPU time is a bystander. */
	BYSTANDER_PART = 10,
	/* A thread is parked if one wait is this many times as long as all its work. */
	PARKED_FACTOR = 4,
	/* A thread has finished when less than this part of its work is left. */
	FINISHED_PART = 100,
	/* How finely it is kept when the program was held up. */
	LEAST_MARK_STEP = 1000000,
	MOST_MARKS = 16384,
};

/* A time in which every thread was blocked. */
struct stall {
	uint64_t start, end;
	uint32_t ended_wait;	/* the phase whose end ended it, or NO_ID */
	bool leads_to_progress; /* more followed than one bystander's waking and blocking again */
};

/* For each slice of the run: the elapsed time in one state, and the threads' own times in it. */
struct sliced_time {
	double elapsed[ELAPSED_SLICES], of_threads[ELAPSED_SLICES];
};

struct accounting {
	struct pool *pool, *lasting;
	struct phases *phases;
	uint64_t most_cpu_time;
	/* By state: the weights of the threads that are in it, and are not idle. */
	uint64_t weights[THREAD_STATE_COUNT];
	uint32_t threads[THREAD_STATE_COUNT]; /* by state: how many are in it, and not idle */
	uint32_t cores;			      /* the most threads that ever ran at once */
	struct elapsed elapsed;
	struct sliced_time computing, blocked;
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

/* `part` of the time from `start` to `end` was spent in a state that `threads` were in. */
static void add_to_slices(const struct elapsed *elapsed, struct sliced_time *sliced, uint64_t start,
			  uint64_t end, double part, uint32_t threads)
{
	double width = (double)GREATER(elapsed->end - elapsed->start, 1) / ELAPSED_SLICES;
	double from = (double)(start - elapsed->start) / width;
	double to = fmin((double)(end - elapsed->start) / width, ELAPSED_SLICES);

	for (size_t slice = (size_t)fmin(from, ELAPSED_SLICES); (double)slice < to; slice++) {
		double overlap = fmin(to, (double)slice + 1) - fmax(from, (double)slice);

		sliced->elapsed[slice] += overlap * part;
		sliced->of_threads[slice] += overlap * threads;
	}
}

/* `part` of the time from `start` to `end` went to other programs. */
static void add_held_up(struct accounting *accounting, uint64_t start, uint64_t end, double part)
{
	struct elapsed *elapsed = &accounting->elapsed;

	for (uint64_t mark;
	     part > 0 && elapsed->held_up_marks.count <= MOST_MARKS &&
	     (mark = elapsed->start + elapsed->held_up_marks.count * elapsed->mark_step) <= end;)
		vec_push(accounting->lasting, &elapsed->held_up_marks,
			 (float)(elapsed->held_up + part * (double)(GREATER(mark, start) - start)));
	elapsed->held_up += part * (double)(end - start);
}

static double held_up_before(const struct elapsed *elapsed, uint64_t time)
{
	if (!elapsed->held_up_marks.count || time <= elapsed->start)
		return 0;
	uint64_t mark = (time - elapsed->start + elapsed->mark_step / 2) / elapsed->mark_step;

	return mark < elapsed->held_up_marks.count ? elapsed->held_up_marks.items[mark]
						   : elapsed->held_up;
}

double elapsed_held_up_between(const struct elapsed *elapsed, uint64_t first, uint64_t last)
{
	return held_up_before(elapsed, last) - held_up_before(elapsed, first);
}

static void divide_slices(const struct sliced_time *sliced, float *out)
{
	for (size_t slice = 0; slice < ELAPSED_SLICES; slice++)
		out[slice] = sliced->of_threads[slice] > 0
				     ? (float)(sliced->elapsed[slice] / sliced->of_threads[slice])
				     : 1;
}

static void share_out(struct accounting *accounting, uint64_t start, uint64_t end)
{
	struct elapsed *elapsed = &accounting->elapsed;
	const uint32_t *threads = accounting->threads;
	double ready = (double)accounting->weights[THREAD_RUNNING] +
		       (double)accounting->weights[THREAD_PREEMPTED];
	double blocked =
		ready > 0 ? 1 - ready / (ready + (double)accounting->weights[THREAD_BLOCKED]) : 1;
	uint32_t wanted = threads[THREAD_RUNNING] + threads[THREAD_PREEMPTED];
	/* Threads beyond the number of cores would have had to wait on an idle machine too. */
	double served =
		(double)threads[THREAD_RUNNING] / GREATER(LESSER(wanted, accounting->cores), 1);

	elapsed->blocked += (double)(end - start) * blocked;
	elapsed->preempted += (double)(end - start) * (1 - blocked) * (1 - served);
	if (ready > 0)
		add_held_up(
			accounting, start, end,
			fmin(1 - served, (double)accounting->weights[THREAD_PREEMPTED] / ready));
	add_to_slices(elapsed, &accounting->computing, start, end, (1 - blocked) * served,
		      threads[THREAD_RUNNING]);
	/* A stall is charged to one thread, even if all of them look idle. */
	add_to_slices(elapsed, &accounting->blocked, start, end, blocked,
		      GREATER(threads[THREAD_BLOCKED], (uint32_t)is_stalled(accounting)));
}

static uint32_t count_cores(const struct phases *phases)
{
	uint32_t running = 0, most = 0;

	vec_each (phase, &phases->list) {
		running -= phase->previous != NO_ID &&
			   phases->list.items[phase->previous].state == THREAD_RUNNING;
		running += phase->state == THREAD_RUNNING;
		most = GREATER(most, running);
	}
	return most;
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
		accounting->threads[previous->state] -= !previous->idle_time;
	}
	if (phase->state == THREAD_BLOCKED && looks_idle(accounting, phase))
		phase->idle_time = phase_length(phase);
	accounting->weights[phase->state] += weight_of(accounting, phase);
	accounting->threads[phase->state] += !phase->idle_time;
	share_out(accounting, phase->start, next_change);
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

struct elapsed idle_separate(struct pool *pool, struct pool *scratch, struct phases *phases)
{
	struct accounting accounting = {scratch, pool, phases, .cores = count_cores(phases)};
	struct phase *list = phases->list.items;
	size_t count = phases->list.count;

	if (!count)
		return (struct elapsed){0};
	accounting.elapsed = (struct elapsed){.start = list[0].start, .end = phases->end};
	accounting.elapsed.mark_step =
		GREATER((phases->end - list[0].start) / MOST_MARKS, LEAST_MARK_STEP);
	vec_each (thread, &phases->threads) {
		accounting.most_cpu_time = GREATER(accounting.most_cpu_time, thread->cpu_time);
		accounting.elapsed.cpu_time += (double)thread->cpu_time;
	}
	for (size_t i = 0; i < count; i++) {
		job_poll_at(i);
		enter_phase(&accounting, &list[i], i + 1 < count ? list[i + 1].start : phases->end);
	}
	charge_stalls(&accounting);
	divide_slices(&accounting.computing, accounting.elapsed.computing_per_cpu);
	divide_slices(&accounting.blocked, accounting.elapsed.blocked_per_wait);
	return accounting.elapsed;
}
