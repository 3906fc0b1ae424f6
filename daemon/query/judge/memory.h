/* Peak resident memory, which perfq notes in the recordings that it makes. */
#pragma once

#include "query/judge/judge.h"

struct memory_verdict {
	bool is_known;	 /* every run has the note */
	double old, new; /* the mean peak of a run, in bytes */
	struct estimate estimate;
};

struct memory_verdict memory_judge(const struct query *query, uint32_t side);
/* Whether a change of this many bytes can be more than the chance placing of mapped files. */
bool memory_can_tell(double change);
