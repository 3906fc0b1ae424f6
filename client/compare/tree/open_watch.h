/* Tells which files were opened, by any process. */
#pragma once

#include <limits.h>
#include <sys/inotify.h>

#include "client/base/memory.h"

struct open_watch {
	int fd;
	const char **names; /* by the kernel's number for each watch */
	size_t name_count;
	bool has_gaps; /* the kernel refused a watch or dropped events, so some opens go untold */
	_Alignas(struct inotify_event) char events[1 << 14];
	size_t at, length;
	char name[PATH_MAX];
};

struct open_watch *open_watch_begin(void);
/* Watches a file, or the files of a folder. They are told as `name`, or as below it. */
void open_watch_add(struct open_watch *watch, const char *path, const char *name);
/* Watches all folders from `root` down, but none within a .git. Names are paths from `root`. */
void open_watch_add_tree(struct open_watch *watch, const char *root);
/* The name of the next file that was opened, which lasts until the next call; or NULL. */
const char *open_watch_next(struct open_watch *watch);
void open_watch_end(struct open_watch *watch);
