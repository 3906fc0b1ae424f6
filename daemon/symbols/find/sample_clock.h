/*
 * The clock that the kernel stamps samples with. It counts from boot, but clock_gettime() cannot
 * read it.
 */
#pragma once

#include "base/common.h"

enum {
	/* It can drift from the wall clock by one part in so many. */
	SAMPLE_CLOCK_DRIFT_DIVISOR = 10000
};

struct clock_reading {
	int64_t now_ns;
	int64_t error_ns; /* how far off it can be */
};

/* Estimates it from the clocks that can be read, which is quick. */
struct clock_reading sample_clock_estimate(void);
/* Asks the kernel, which can take some milliseconds; if that is forbidden, estimates. */
struct clock_reading sample_clock_read(void);
