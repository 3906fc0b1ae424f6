/* Elapsed time, which threads and waits can take another way than the samples of CPU time. */
#pragma once

#include "query/judge/judge.h"

struct elapsed_verdict {
	bool is_known; /* every run has switch records, and the sides are whole runs */
	/*
	 * The user has not asked about one event, or one part of the program. Without switch
	 * records, the sides must also differ in their number of working threads.
	 */
	bool is_judged;
	/* Changes of the mean run, in nanoseconds. The last three add up to the first. */
	double change, computing, blocked, preempted;
	struct estimate own; /* of MEASURE_ELAPSED, which is computing and blocked time */
	/*
	 * Changes that the samples cannot show: of blocked time, and of computing that was not
	 * sampled, as in the kernel, or that another number of threads shared.
	 */
	struct estimate waiting, unsampled;
};

struct elapsed_verdict elapsed_judge(const struct query *query, uint32_t side);

/*
 * The change of `waiting` or of `unsampled`, as far as elapsed time went along with it. A program
 * that waits more and ends no later has only traded work for waiting.
 */
struct estimate elapsed_borne_out(const struct elapsed_verdict *elapsed, struct estimate part);

enum elapsed_say {
	ELAPSED_FOLLOWS_SAMPLES, /* it adds nothing, so the samples decide */
	ELAPSED_FELL,
	ELAPSED_STAYED, /* other threads took over the change of the samples */
	ELAPSED_GREW,
};

/* `sampled_change` is the change of the samples, less what the machine's speed accounts for. */
enum elapsed_say elapsed_say(const struct query *query, uint32_t side,
			     const struct elapsed_verdict *elapsed, double sampled_change);
