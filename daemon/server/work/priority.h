/*
 * Long work gives way to short queries. It does so only once it has met one, because a thread with
 * a low priority also loses to the user's other programs, and cannot get its priority back.
 */
#pragma once

#include <sys/queue.h>
#include <sys/types.h>

#include "base/common.h"

struct effort {
	pid_t thread;
	int64_t began_ms;
	_Atomic bool is_lowered;
	LIST_ENTRY(effort) link;
};

/* Call these two before and after a piece of work, on the thread that does it. */
void effort_begin(struct effort *effort);
void effort_end(struct effort *effort);
/* Gives the calling thread, which helps with the work, the priority that the work has now. */
void effort_follow(const struct effort *effort);

/* A query has arrived: lowers the priority of all work that has lasted a while. */
void priority_make_way(void);
