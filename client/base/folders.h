/* Whole folders: making, walking and removing them. */
#pragma once

#include <fts.h>
#include <sys/stat.h>

#include "client/base/memory.h"
#include "proto/path.h"

/* Whether anything has that name, even a link that leads nowhere. */
bool path_exists(const char *path);
/* With every link resolved; NULL if it does not exist. */
const char *path_resolved(const char *path);
const char *path_parent(const char *path);
const char *path_in(const char *folder, const char *name);

/* The whole of a regular file, which NUL follows; NULL if it cannot be read. */
char *file_try_read(const char *path, size_t *length);
/* Makes the folder and its parents. False on failure, with errno set. */
bool folder_make(const char *path);
/* Removes a file or a folder, even a read-only one. It follows no link. */
void folder_remove(const char *path);
uint64_t folder_bytes(const char *path);

static inline int64_t nanoseconds_of(struct timespec time)
{
	return time.tv_sec * (int64_t)NS_PER_SECOND + time.tv_nsec;
}

/* The time as the kernel would now write it on a file. */
int64_t file_clock_now(void);

struct folder_walk {
	FTS *fts;
	FTSENT *entry;
	size_t start_length;
	/* These last until the next step. `name` is the path from the start, and "" at the start.
	 */
	const char *path, *name;
	const struct stat *status;
};

/* Visits `start` and all below it, each folder before its contents. It follows no link. */
#define FOLDER_WALK(walk, start)                                                  \
	for (__attribute__((cleanup(folder_walk_end))) struct folder_walk(walk) = \
		     folder_walk_begin(start);                                    \
	     folder_walk_next(&(walk));)
/* Leaves out the contents of the folder that is being visited. */
void folder_walk_skip(struct folder_walk *walk);
/* These three serve the macro. */
struct folder_walk folder_walk_begin(const char *start);
bool folder_walk_next(struct folder_walk *walk);
void folder_walk_end(struct folder_walk *walk);
