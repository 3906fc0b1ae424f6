/*
 * Notices through inotify that a path may have got new, whole contents. Neither the file nor its
 * folders need exist, and any of them can be replaced. On the loop thread.
 */
#pragma once

#include <sys/queue.h>

#include "base/error.h"

struct tripwire {
	/* The owner sets these two. The callback must not disarm any wire. */
	const char *path;
	void (*on_trip)(struct tripwire *wire);
	struct spot *spots;
	bool is_armed;
	LIST_ENTRY(tripwire) link;
};

/* Disarm it after an error too. */
struct error *tripwire_arm(struct tripwire *wire);
void tripwire_disarm(struct tripwire *wire);
