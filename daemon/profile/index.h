/*
 * The samples of a recording, with no names yet. Samples that differ only in time and period form a
 * group, so a query without a time filter never looks at a sample. Ids follow the order of the
 * file.
 */
#pragma once

#include "base/trie.h"
#include "profile/history.h"

/* In a caller, the offset lies inside the call instruction: it is the return address less 1. */
struct frame {
	uint64_t offset;
	uint32_t dso;
	/* The frame's index in its dso's `struct dso_frames`. */
	uint32_t rank;
};

struct dso_frames {
	id_vec frames;
	/* The number of frames at which a sample was taken. They come first in `frames`. */
	uint32_t sampled;
};

/* The kernel cuts a task's name to this. */
enum {
	COMM_LENGTH = 15
};

struct task {
	int32_t pid, tid;
	const char *comm;
	/* Those of pprof, each as KEY=VALUE, and then NULL. NULL if there are none. */
	const char *const *labels;
};

/* Why a stack may lack its outer frames. Sealed recordings hold these numbers. */
enum stack_cut {
	STACK_WHOLE,
	STACK_COPY_TOO_SMALL,
	STACK_WITHOUT_RULE,
	STACK_USER_PART_MISSING,
	STACK_AT_DEPTH_LIMIT,
	STACK_PAGE_UNTOUCHED,
	STACK_CONTINUES_ELSEWHERE,
	STACK_CUT_COUNT
};

struct group {
	uint32_t stack; /* a node of `stacks`, whose label is `leaf` */
	uint32_t leaf;
	uint32_t task;
	uint32_t cpu; /* NO_ID if not recorded */
	uint32_t samples;
	enum stack_cut cut;
	uint64_t period;
};

/* A taken branch. `cycles` passed since the one before; 0 if the CPU does not count them. */
struct branch {
	uint32_t from, to; /* frames */
	uint32_t cycles;
};

enum {
	TIME_BLOCK = 4096
};

/*
 * The range of times of TIME_BLOCK samples in a row. A file is nearly in time order, so a time
 * filter can take or drop most blocks whole.
 */
struct time_block {
	uint64_t earliest, latest;
};

struct event_samples {
	VEC(struct group) groups;
	uint64_t period;

	/* Of samples, and of each column. An imported event without times has no columns. */
	size_t count;
	size_t untimed; /* so many are sums, with a time from FIRST_MADE_UP_TIME up */
	uint64_t *times;
	struct time_block *time_blocks;
	uint32_t *group_ids;
	/*
	 * The lower and the upper 32 bits of each sample's period. A column is NULL if all its
	 * values equal that half of `first_period`.
	 */
	uint32_t *period_halves[2];
	uint64_t first_period;

	/* In a deep index: sample i has those from starts[i] to starts[i + 1], newest first. */
	size_t *branch_starts;
	VEC(struct branch) branches;
};

enum {
	ELAPSED_SLICES = 256
};

/*
 * How the program's main line of work spent the time from `start` to `end`, in nanoseconds. It was
 * computing for the rest. All are 0 without switch records.
 */
struct elapsed {
	uint64_t start, end;
	double blocked;
	double preempted; /* by other programs; its own threads' turns at the CPU are computing */
	double cpu_time;  /* of all threads together */
	/*
	 * Unlike `preempted`, this gives threads that are blocked meanwhile no part of the time,
	 * since they may well be waiting for the thread that was preempted.
	 */
	double held_up;
	/* `held_up` up to each multiple of `mark_step` after `start`. Empty if there was none. */
	VEC(float) held_up_marks;
	uint64_t mark_step;
	/*
	 * For each of these equal slices of the time: the computing that a nanosecond of one
	 * thread's CPU time makes, and the blocked time that a nanosecond of its waiting makes.
	 */
	float computing_per_cpu[ELAPSED_SLICES], blocked_per_wait[ELAPSED_SLICES];
};

/* The slice that holds a moment, or is nearest to it. */
static inline size_t elapsed_slice(const struct elapsed *elapsed, uint64_t time)
{
	if (time <= elapsed->start || time >= elapsed->end)
		return time <= elapsed->start ? 0 : ELAPSED_SLICES - 1;
	return (size_t)((double)(time - elapsed->start) /
			(double)(elapsed->end - elapsed->start + 1) * (ELAPSED_SLICES - 1e-6));
}

struct names_slot;

struct index {
	struct pool *pool;
	VEC(struct frame) frames;
	struct dso_frames *dsos; /* by dso */
	VEC(struct task) tasks;
	struct trie stacks; /* of frames, outermost first */
	struct event_samples *events;
	/*
	 * `events` with far fewer groups, for queries that need neither stacks nor times: groups
	 * with one task, cpu and leaf are joined. There are no columns, and a group's `stack` is
	 * that of any group joined into it.
	 */
	struct event_samples *flat_events;
	uint64_t first_time, last_time; /* of its samples and switch records */
	struct elapsed elapsed;
	struct names_slot *names; /* by dso: what names.c has made so far */
};

/* Derives the remaining members, once all frames and groups have been added. */
void index_finish(struct index *index, size_t event_count, size_t dso_count);

static inline uint64_t event_samples_period(const struct event_samples *samples, size_t sample)
{
	const uint32_t *lower = samples->period_halves[0], *upper = samples->period_halves[1];

	return pack_ids(upper ? upper[sample] : (uint32_t)(samples->first_period >> 32),
			lower ? lower[sample] : (uint32_t)samples->first_period);
}
