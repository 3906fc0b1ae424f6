/*
 * Notices through inotify that a path may have got new, whole contents. Neither the file nor its
 * folders need exist, and any of them can be replaced. What looks up a path is for workers, since
 * a mount can hang; the loop thread only reads the events.
 */
#pragma once

#include <stdatomic.h>
#include <sys/queue.h>

#include "base/error.h"

struct path_watch {
	/* The owner sets the path and the callback. The callback must not disarm any path watch. */
	const char *path;
	void (*on_change)(struct path_watch *path_watch);
	atomic_uint news; /* not 0 if there are events that have not been taken */
	struct watched_name *names;
	bool is_armed;
	LIST_ENTRY(path_watch) link;
};

/* On a worker. Disarm it after an error too. */
struct error *path_watch_arm(struct path_watch *path_watch);
/* On the loop thread, after arming: callbacks come from now on. False if memory ran out. */
bool path_watch_listen(void);
/* On a worker, after a callback: follows the path anew, and says whether to look at the file. */
bool path_watch_take_news(struct path_watch *path_watch);
/* Any thread, while no other call has this path watch. */
void path_watch_disarm(struct path_watch *path_watch);
