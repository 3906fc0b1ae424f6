#include "client/compare/tree/open_watch.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "client/base/folders.h"

struct open_watch *open_watch_begin(void)
{
	struct open_watch *watch = memory_get(sizeof(*watch));

	watch->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	watch->has_gaps = watch->fd < 0;
	return watch;
}

void open_watch_add(struct open_watch *watch, const char *path, const char *name)
{
	int number = inotify_add_watch(watch->fd, path, IN_OPEN | IN_DONT_FOLLOW);

	if (number < 0) {
		watch->has_gaps |= errno != ENOENT && errno != ENOTDIR;
		return;
	}
	while (watch->name_count <= (size_t)number)
		*APPEND(watch->names, watch->name_count) = NULL;
	watch->names[number] = text_format("%s", name);
}

void open_watch_add_tree(struct open_watch *watch, const char *root)
{
	FOLDER_WALK (walk, root) {
		if (!S_ISDIR(walk.status->st_mode))
			continue;
		open_watch_add(watch, walk.path, walk.name);
		if (same_text(base_name(walk.name), ".git"))
			folder_walk_skip(&walk);
	}
}

static bool has_event(struct open_watch *watch)
{
	if (watch->at < watch->length)
		return true;
	ssize_t length = watch->fd < 0 ? 0 : read(watch->fd, watch->events, sizeof(watch->events));

	watch->at = 0;
	watch->length = (size_t)GREATER(length, 0);
	return length > 0;
}

const char *open_watch_next(struct open_watch *watch)
{
	while (has_event(watch)) {
		const struct inotify_event *event = (const void *)(watch->events + watch->at);

		watch->at += sizeof(*event) + event->len;
		watch->has_gaps |= event->mask & IN_Q_OVERFLOW;
		if ((event->mask & (IN_OPEN | IN_ISDIR)) != IN_OPEN)
			continue;
		const char *place = watch->names[event->wd];

		snprintf(watch->name, sizeof(watch->name), "%s%s%s", place,
			 *place && event->len ? "/" : "", event->len ? event->name : "");
		return watch->name;
	}
	return NULL;
}

void open_watch_end(struct open_watch *watch)
{
	if (watch->fd >= 0)
		close(watch->fd);
	watch->fd = -1;
}
