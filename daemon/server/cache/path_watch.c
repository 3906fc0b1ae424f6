#include "server/cache/path_watch.h"

#include <errno.h>
#include <limits.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/net/loop.h"
#include "server/process/log.h"

enum {
	ARRIVALS = IN_CREATE | IN_MOVED_TO
};

/* A name in a folder on the way to the path. */
struct watched_name {
	struct watched_name *next;
	int watch;
	bool is_end; /* it is the recording, or a part of it */
	char name[]; /* empty for every name */
};

static LIST_HEAD(, path_watch) path_watches;
static int inotify = -1;

static bool is_needed(int watch)
{
	for (struct path_watch *path_watch = LIST_FIRST(&path_watches); path_watch;
	     path_watch = LIST_NEXT(path_watch, link))
		for (const struct watched_name *watched = path_watch->names; watched;
		     watched = watched->next)
			if (watched->watch == watch)
				return true;
	return false;
}

/* For names that no path watch has any more. inotify gives all who watch one folder the same
 * number. */
static void free_names(struct watched_name *watched)
{
	for (struct watched_name *next; watched; watched = next) {
		next = watched->next;
		if (!is_needed(watched->watch))
			inotify_rm_watch(inotify, watched->watch);
		free(watched);
	}
}

static struct error *add_name(struct path_watch *path_watch, const char *folder, const char *name,
			      size_t length, bool is_end)
{
	int watch = inotify_add_watch(inotify, folder,
				      ARRIVALS | IN_ONLYDIR | IN_MASK_ADD |
					      (is_end ? IN_CLOSE_WRITE : 0U));

	if (watch < 0 && errno == ENOSPC)
		return error_new(ERROR_LIMIT,
				 "cannot watch %s: raise the limit fs.inotify.max_user_watches",
				 folder);
	if (watch < 0)
		return is_end && errno != ENOENT && errno != ENOTDIR
			       ? error_errno(errno, "cannot watch %s", folder)
			       : NULL;
	struct watched_name *watched = calloc(1, sizeof(*watched) + length + 1);

	if (!watched)
		return error_errno(ENOMEM, "cannot watch %s", folder);
	watched->next = path_watch->names;
	watched->watch = watch;
	watched->is_end = is_end;
	memcpy(watched->name, name, length);
	path_watch->names = watched;
	return NULL;
}

static struct error *add_way(struct path_watch *path_watch, const char *path)
{
	for (const char *name = path + strspn(path, "/"), *next; *name; name = next) {
		size_t length = strcspn(name, "/");
		char folder[PATH_MAX];

		next = name + length + strspn(name + length, "/");
		snprintf(folder, sizeof(folder), "%.*s", (int)(name - path), path);
		TRY(add_name(path_watch, folder, name, length, !*next));
	}
	return NULL;
}

/* By readlink, because the target of a link need not exist yet. */
static struct error *add_ways(struct path_watch *path_watch)
{
	char path[2 * PATH_MAX], target[PATH_MAX];

	snprintf(path, sizeof(path), "%s", path_watch->path);
	for (int links = 0; links < 8; links++) {
		TRY(add_way(path_watch, path));
		ssize_t length = readlink(path, target, sizeof(target));

		if (length <= 0)
			break;
		size_t kept = *target == '/' ? 0 : (size_t)(base_name(path) - path);

		snprintf(path + kept, sizeof(path) - kept, "%.*s", (int)length, target);
	}
	/* The recording may be a folder. */
	return add_name(path_watch, path_watch->path, "", 0, true);
}

static struct error *lay(struct path_watch *path_watch)
{
	struct watched_name *old = TAKE(path_watch->names);
	struct error *error = add_ways(path_watch);

	free_names(old);
	return error;
}

static const struct watched_name *find_spot(const struct path_watch *path_watch,
					    const struct inotify_event *event)
{
	for (const struct watched_name *watched = path_watch->names; watched && event->len;
	     watched = watched->next)
		if (watched->watch == event->wd &&
		    (!*watched->name || same_text(watched->name, event->name)))
			return watched;
	return NULL;
}

/* Unlike a link or a folder, a file that has just been created is still to be written. */
static bool is_new_file(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1;
}

static void show_event(struct path_watch *path_watch, const struct inotify_event *event)
{
	const struct watched_name *watched = find_spot(path_watch, event);

	if (!watched && !(event->mask & IN_Q_OVERFLOW))
		return;
	if (watched && watched->is_end && event->mask == IN_CREATE &&
	    (!*watched->name || is_new_file(path_watch->path)))
		return;
	struct error *error = event->mask == IN_CLOSE_WRITE ? NULL : lay(path_watch);

	if (error)
		log_line(LOG_WARNING, "%s", error->message);
	error_free(error);
	path_watch->on_change(path_watch);
}

static void on_events(evutil_socket_t fd, UNUSED short what, UNUSED void *unused)
{
	alignas(struct inotify_event) char bytes[8192];
	ssize_t size = read(fd, bytes, sizeof(bytes));

	for (ssize_t at = 0; at < size;) {
		const struct inotify_event *event = (const struct inotify_event *)(bytes + at);

		for (struct path_watch *path_watch = LIST_FIRST(&path_watches); path_watch;
		     path_watch = LIST_NEXT(path_watch, link))
			show_event(path_watch, event);
		at += (ssize_t)(sizeof(*event) + event->len);
	}
}

static struct error *start_inotify(void)
{
	inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	if (inotify < 0)
		return error_errno(errno, "cannot watch files (see fs.inotify.max_user_instances)");
	struct event *event =
		event_new(loop_base(), inotify, EV_READ | EV_PERSIST, on_events, NULL);

	if (event && event_add(event, NULL) == 0)
		return NULL;
	if (event)
		event_free(event);
	close(inotify);
	inotify = -1;
	return error_errno(ENOMEM, "cannot watch files");
}

struct error *path_watch_arm(struct path_watch *path_watch)
{
	if (inotify < 0)
		TRY(start_inotify());
	LIST_INSERT_HEAD(&path_watches, path_watch, link);
	path_watch->is_armed = true;
	return lay(path_watch);
}

void path_watch_disarm(struct path_watch *path_watch)
{
	if (!path_watch->is_armed)
		return;
	LIST_REMOVE(path_watch, link);
	path_watch->is_armed = false;
	free_names(TAKE(path_watch->names));
}
