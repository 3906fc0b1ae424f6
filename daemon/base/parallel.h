/* Spreads the current job over the cores. */
#pragma once

#include "base/error.h"

enum {
	PARALLEL_MAX_THREADS = 16
};

/* 0, the default, means the cores that the process may use. Set it before any job runs. */
void parallel_set_threads(size_t threads);
size_t parallel_threads(void);

/*
 * Calls `step` for each index below `count`, on this thread and on as many more as there are idle
 * cores. Each call has its own guard. Returns the error of the lowest index that failed; later
 * indexes may then be left out.
 */
struct error *parallel_for(size_t count, struct error *(*step)(void *context, size_t index),
			   void *context);
/* For steps that return no error of their own: a fault in one unwinds the caller. */
void parallel_each(size_t count, void (*step)(void *context, size_t index), void *context);
