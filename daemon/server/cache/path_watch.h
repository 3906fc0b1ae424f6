/*
 * Notices through inotify that a path may have got new, whole contents. Neither the file nor its
 * folders need exist, and any of them can be replaced. On the loop thread.
 */
#pragma once

#include <sys/queue.h>

#include "base/error.h"

struct path_watch {
	/* The owner sets these two. The callback must not disarm any path watch. */
	const char *path;
	void (*on_change)(struct path_watch *path_watch);
	struct watched_name *names;
	bool is_armed;
	LIST_ENTRY(path_watch) link;
};

/* Disarm it after an error too. */
struct error *path_watch_arm(struct path_watch *path_watch);
void path_watch_disarm(struct path_watch *path_watch);
