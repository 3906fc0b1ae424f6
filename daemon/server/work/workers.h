/* A pool of threads that grows with the work, so that no task waits for a slow one. */
#pragma once

#include "server/net/loop.h"
#include "server/work/priority.h"

struct work_item {
	void (*run)(struct work_item *task); /* on a worker */
	struct post done;		     /* delivered afterwards */
	struct effort effort;		     /* while it runs */
	STAILQ_ENTRY(work_item) link;
};

/* On the loop thread. After an error the task is still the caller's, and has not run. */
struct error *workers_submit(struct work_item *task);
