#include "server/cache/path_watch.h"

#include <errno.h>
#include <limits.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/lock.h"
#include "server/net/loop.h"
#include "server/process/log.h"

enum {
	ARRIVALS = IN_CREATE | IN_MOVED_TO
};

enum news {
	NEWS_WAY_CHANGED = 1, /* a folder or link on the way, or the file, may be another one */
	NEWS_CREATED = 2,     /* the file has been created, and may be empty yet */
	NEWS_CONTENTS = 4,
};

/* A name in a folder on the way to the path. */
struct watched_name {
	struct watched_name *next;
	int watch;
	bool is_end; /* it is the recording, or a part of it */
	char name[]; /* empty for every name */
};

/* No path is looked up under this lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, path_watch) path_watches;
static struct watched_name *retired;
static size_t threads_adding;
static atomic_int inotify = -1;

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

/*
 * Under the lock. inotify gives all who watch one folder the same number, so none is given up
 * while another thread may have got it and not yet listed it.
 */
static void retire_names(struct watched_name **names)
{
	for (struct watched_name *watched; (watched = *names);) {
		*names = watched->next;
		watched->next = retired;
		retired = watched;
	}
	for (struct watched_name *watched; !threads_adding && (watched = retired);) {
		retired = watched->next;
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
	watched->watch = watch;
	watched->is_end = is_end;
	memcpy(watched->name, name, length);
	short_lock(&lock);
	watched->next = path_watch->names;
	path_watch->names = watched;
	short_unlock(&lock);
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

/* The old names stay until the new ones are in front of them, so that no event is missed. */
static struct error *follow_path(struct path_watch *path_watch)
{
	short_lock(&lock);
	struct watched_name *old = path_watch->names, **rest = &path_watch->names;

	threads_adding++;
	short_unlock(&lock);
	struct error *error = add_ways(path_watch);

	short_lock(&lock);
	threads_adding--;
	while (*rest && *rest != old)
		rest = &(*rest)->next;
	retire_names(rest);
	short_unlock(&lock);
	return error;
}

static const struct watched_name *find_name(const struct path_watch *path_watch,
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
	const struct watched_name *watched = find_name(path_watch, event);

	if (!watched && !(event->mask & IN_Q_OVERFLOW))
		return;
	bool is_created = watched && watched->is_end && event->mask == IN_CREATE;

	if (is_created && !*watched->name)
		return;
	path_watch->news |= (is_created ? NEWS_CREATED : NEWS_CONTENTS) |
			    (event->mask == IN_CLOSE_WRITE ? 0U : NEWS_WAY_CHANGED);
	path_watch->on_change(path_watch);
}

bool path_watch_take_news(struct path_watch *path_watch)
{
	unsigned news = atomic_exchange(&path_watch->news, 0);
	struct error *error = news & NEWS_WAY_CHANGED ? follow_path(path_watch) : NULL;

	if (error)
		log_line(LOG_WARNING, "%s", error->message);
	error_free(error);
	return news & NEWS_CONTENTS || (news & NEWS_CREATED && !is_new_file(path_watch->path));
}

static void on_events(evutil_socket_t fd, UNUSED short what, UNUSED void *unused)
{
	alignas(struct inotify_event) char bytes[8192];
	ssize_t size = read(fd, bytes, sizeof(bytes));

	short_lock(&lock);
	for (ssize_t at = 0; at < size;) {
		const struct inotify_event *event = (const struct inotify_event *)(bytes + at);

		for (struct path_watch *path_watch = LIST_FIRST(&path_watches); path_watch;
		     path_watch = LIST_NEXT(path_watch, link))
			show_event(path_watch, event);
		at += (ssize_t)(sizeof(*event) + event->len);
	}
	short_unlock(&lock);
}

bool path_watch_listen(void)
{
	static struct event *event;

	if (!event)
		event = event_new(loop_base(), inotify, EV_READ | EV_PERSIST, on_events, NULL);
	return event && event_add(event, NULL) == 0;
}

struct error *path_watch_arm(struct path_watch *path_watch)
{
	short_lock(&lock);
	if (inotify < 0)
		inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	int failure = inotify < 0 ? errno : 0;

	LIST_INSERT_HEAD(&path_watches, path_watch, link);
	path_watch->is_armed = true;
	short_unlock(&lock);
	if (failure)
		return error_errno(failure,
				   "cannot watch files (see fs.inotify.max_user_instances)");
	return follow_path(path_watch);
}

void path_watch_disarm(struct path_watch *path_watch)
{
	if (!path_watch->is_armed)
		return;
	short_lock(&lock);
	LIST_REMOVE(path_watch, link);
	path_watch->is_armed = false;
	retire_names(&path_watch->names);
	short_unlock(&lock);
}
