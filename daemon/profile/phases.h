/* What each thread did when, from the switch records of a recording. */
#pragma once

#include "profile/collect.h"

enum thread_state {
	THREAD_RUNNING,
	THREAD_PREEMPTED,
	THREAD_BLOCKED,
	THREAD_GONE,
	THREAD_STATE_COUNT
};

/* A stretch of time that one thread spent in one state. */
struct phase {
	uint64_t start, end;
	uint64_t cpu_time_before; /* of its thread */
	uint64_t idle_time;	  /* the part of a blocked phase that held nothing up: see idle.h */
	uint32_t thread;
	uint32_t previous; /* the thread's phase before this one, or NO_ID */
	uint32_t cpu;
	uint32_t shard, group; /* the raw group with the stack at the switch-out; NO_ID if none */
	enum thread_state state;
	bool awaits_child; /* a task that this thread had started ended during the phase */
};

struct thread {
	uint64_t cpu_time;
	uint32_t pid, tid;
	uint32_t parent;		 /* a thread, or NO_ID */
	uint32_t phase, blocked_phase;	 /* the latest of each, or NO_ID */
	uint32_t next_shard, next_group; /* the stack for the coming switch-out */
};

struct phases {
	VEC(struct phase) list; /* by their start */
	VEC(struct thread) threads;
	uint64_t end; /* of the recording */
};

/* Empty for a recording without switch records. */
struct phases phases_collect(struct pool *pool, const struct collection *collection);

static inline uint64_t phase_length(const struct phase *phase)
{
	return phase->end - phase->start;
}
