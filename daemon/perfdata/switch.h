/* The records that say when a thread began or ceased to run. */
#pragma once

#include "perfdata/header.h"
#include "perfdata/record.h"

enum switch_kind {
	SWITCH_IN,
	SWITCH_PREEMPTED, /* out, although it could have run on */
	SWITCH_BLOCKED,	  /* out, to wait for something */
	SWITCH_FORK,
	SWITCH_EXIT,
	SWITCH_SEEN_RUNNING, /* any other sign of life, such as an exec */
};

struct task_switch {
	uint64_t time;
	uint32_t pid, tid;
	uint32_t cpu;	     /* NO_ID if not recorded */
	uint32_t parent_tid; /* of a fork */
	enum switch_kind kind;
};

/* False for a record of another kind, or one that is too short. */
bool switch_decode(const struct header *header, struct record record, struct task_switch *out);
