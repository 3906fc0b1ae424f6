/* The figures by which whole runs are compared. */
#pragma once

#include "query/judge/judge.h"

enum measure {
	MEASURE_CPU,	 /* the samples of a clock of CPU time, in nanoseconds */
	MEASURE_COUNT,	 /* the samples of any other event, in its unit */
	MEASURE_WORK,	 /* the samples of one unit of work */
	MEASURE_ELAPSED, /* nanoseconds, less the time in which other programs had the CPU */
	MEASURE_MEMORY,	 /* peak resident bytes; 0 for a run that did not note them */
};

const char *measure_name(enum measure measure);
/* The measure in which the query's samples are. */
enum measure measure_of_samples(const struct query *query);

/* The total of one run. */
double measure_of_run(const struct run *run, enum measure measure);
double measure_mean(const struct query *query, uint32_t side, enum measure measure);
/* Tests the change of the mean run, as measured, from the first side to a later one. */
struct estimate measure_test(const struct query *query, uint32_t side, enum measure measure);
/* The same for other figures in that measure, one for each run. It is elapsed time or memory. */
struct estimate measure_test_figures(const struct query *query, uint32_t side, enum measure measure,
				     const double *figures);
