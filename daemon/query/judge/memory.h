/* Peak resident memory, which perfq notes in the recordings that it makes. */
#pragma once

#include "query/judge/judge.h"

/* A process whose peak grew significantly, while that of a larger process is the run's. */
struct hidden_peak {
	const char *name; /* NULL if there is none */
	double old, new;
};

struct memory_verdict {
	bool is_known;	 /* every run has the note */
	double old, new; /* the mean peak of a run, in bytes */
	struct estimate estimate;
	struct hidden_peak hidden; /* of those, the one that grew by the greatest factor */
};

struct memory_verdict memory_judge(const struct query *query, uint32_t side);
/* Whether a change of this many bytes can be more than the chance placing of mapped files. */
bool memory_can_tell(double change);
/* The bytes that a note begins with; 0 if it is NULL or damaged. */
double memory_in_note(const char *note);
