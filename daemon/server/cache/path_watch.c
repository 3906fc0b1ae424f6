#include "server/cache/path_watch.h"

#include <errno.h>
#include <limits.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/process/log.h"
#include "server/net/loop.h"

enum {
	ARRIVALS = IN_CREATE | IN_MOVED_TO
};

/* A name in a folder on the way to the path. */
struct spot {
	struct spot *next;
	int watch;
	bool is_end; /* it is the recording, or a part of it */
	char name[]; /* empty for every name */
};

static LIST_HEAD(, tripwire) wires;
static int inotify = -1;

static bool is_needed(int watch)
{
	for (struct tripwire *wire = LIST_FIRST(&wires); wire; wire = LIST_NEXT(wire, link))
		for (const struct spot *spot = wire->spots; spot; spot = spot->next)
			if (spot->watch == watch)
				return true;
	return false;
}

/* For spots that no wire has any more. inotify gives all who watch one folder the same number. */
static void free_spots(struct spot *spot)
{
	for (struct spot *next; spot; spot = next) {
		next = spot->next;
		if (!is_needed(spot->watch))
			inotify_rm_watch(inotify, spot->watch);
		free(spot);
	}
}

static struct error *add_spot(struct tripwire *wire, const char *folder, const char *name,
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
	struct spot *spot = calloc(1, sizeof(*spot) + length + 1);

	if (!spot)
		return error_errno(ENOMEM, "cannot watch %s", folder);
	spot->next = wire->spots;
	spot->watch = watch;
	spot->is_end = is_end;
	memcpy(spot->name, name, length);
	wire->spots = spot;
	return NULL;
}

static struct error *add_way(struct tripwire *wire, const char *path)
{
	for (const char *name = path + strspn(path, "/"), *next; *name; name = next) {
		size_t length = strcspn(name, "/");
		char folder[PATH_MAX];

		next = name + length + strspn(name + length, "/");
		snprintf(folder, sizeof(folder), "%.*s", (int)(name - path), path);
		TRY(add_spot(wire, folder, name, length, !*next));
	}
	return NULL;
}

/* By readlink, because the target of a link need not exist yet. */
static struct error *add_ways(struct tripwire *wire)
{
	char path[2 * PATH_MAX], target[PATH_MAX];

	snprintf(path, sizeof(path), "%s", wire->path);
	for (int links = 0; links < 8; links++) {
		TRY(add_way(wire, path));
		ssize_t length = readlink(path, target, sizeof(target));

		if (length <= 0)
			break;
		size_t kept = *target == '/' ? 0 : (size_t)(base_name(path) - path);

		snprintf(path + kept, sizeof(path) - kept, "%.*s", (int)length, target);
	}
	/* The recording may be a folder. */
	return add_spot(wire, wire->path, "", 0, true);
}

static struct error *lay(struct tripwire *wire)
{
	struct spot *old = TAKE(wire->spots);
	struct error *error = add_ways(wire);

	free_spots(old);
	return error;
}

static const struct spot *find_spot(const struct tripwire *wire, const struct inotify_event *event)
{
	for (const struct spot *spot = wire->spots; spot && event->len; spot = spot->next)
		if (spot->watch == event->wd &&
		    (!*spot->name || same_text(spot->name, event->name)))
			return spot;
	return NULL;
}

/* Unlike a link or a folder, a file that has just been created is still to be written. */
static bool is_new_file(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1;
}

static void show_event(struct tripwire *wire, const struct inotify_event *event)
{
	const struct spot *spot = find_spot(wire, event);

	if (!spot && !(event->mask & IN_Q_OVERFLOW))
		return;
	if (spot && spot->is_end && event->mask == IN_CREATE &&
	    (!*spot->name || is_new_file(wire->path)))
		return;
	struct error *error = event->mask == IN_CLOSE_WRITE ? NULL : lay(wire);

	if (error)
		log_line(LOG_WARNING, "%s", error->message);
	error_free(error);
	wire->on_trip(wire);
}

static void on_events(evutil_socket_t fd, UNUSED short what, UNUSED void *unused)
{
	alignas(struct inotify_event) char bytes[8192];
	ssize_t size = read(fd, bytes, sizeof(bytes));

	for (ssize_t at = 0; at < size;) {
		const struct inotify_event *event = (const struct inotify_event *)(bytes + at);

		for (struct tripwire *wire = LIST_FIRST(&wires); wire; wire = LIST_NEXT(wire, link))
			show_event(wire, event);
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

struct error *tripwire_arm(struct tripwire *wire)
{
	if (inotify < 0)
		TRY(start_inotify());
	LIST_INSERT_HEAD(&wires, wire, link);
	wire->is_armed = true;
	return lay(wire);
}

void tripwire_disarm(struct tripwire *wire)
{
	if (!wire->is_armed)
		return;
	LIST_REMOVE(wire, link);
	wire->is_armed = false;
	free_spots(TAKE(wire->spots));
}
