/* What switch records say of elapsed time, which a clock's samples see only a part of. */
#pragma once

#include "query/judge/judge.h"

struct elapsed_verdict {
	bool is_known;	/* every run has switch records, and the sides are whole runs */
	bool is_judged; /* the user has not asked about one event, or one part of the program */
	/* Changes of the mean run, in nanoseconds. The last three add up to the first. */
	double change, computing, blocked, preempted;
	/*
	 * Changes that the samples cannot show, and that elapsed time bears out: of blocked time,
	 * and of computing that was not sampled, as in the kernel, or that fewer threads shared.
	 */
	struct estimate waiting, unsampled;
};

struct elapsed_verdict elapsed_judge(const struct query *query, uint32_t side);
