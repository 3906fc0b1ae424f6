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

/* Around a piece of work, on its thread. */
void effort_begin(struct effort *effort);
void effort_end(struct effort *effort);
/* From a thread that assists: takes on the effort's priority. */
void effort_follow(const struct effort *effort);

/* A query has arrived: lowers the priority of all work that has lasted a while. */
void priority_make_way(void);
