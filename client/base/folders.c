#include "client/base/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define BYTES_IN_BLOCK 512

bool path_exists(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0;
}

const char *path_resolved(const char *path)
{
	char resolved[PATH_MAX];

	return realpath(path, resolved) ? text_format("%s", resolved) : NULL;
}

const char *path_parent(const char *path)
{
	size_t length = (size_t)(base_name(path) - path);

	return length ? text_copy(path, GREATER(length - 1, 1)) : ".";
}

const char *path_in(const char *folder, const char *name)
{
	return !*name ? folder : *folder ? text_format("%s/%s", folder, name) : name;
}

char *file_try_read(const char *path, size_t *length)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct builder text = {0};
	struct stat status;
	char block[1 << 16];
	ssize_t count = -1;

	if (fd < 0)
		return NULL;
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		while ((count = read(fd, block, sizeof(block))) > 0)
			builder_add(&text, block, (size_t)count);
	close(fd);
	if (length)
		*length = text.length;
	return count < 0 ? NULL : text.length ? text.bytes : text_copy("", 0);
}

bool folder_make(const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
		mkdir(text_copy(path, (size_t)(slash - path)), 0777);
	return mkdir(path, 0777) == 0 || errno == EEXIST;
}

static FTS *open_walk(const char *start)
{
	return fts_open((char *const[]){(char *)start, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
}

void folder_remove(const char *path)
{
	FTS *fts = open_walk(path);

	if (!fts)
		return;
	for (const FTSENT *entry; (entry = fts_read(fts));)
		if (entry->fts_info == FTS_D)
			chmod(entry->fts_path, 0700);
		else if (entry->fts_info == FTS_DP || entry->fts_info == FTS_DNR)
			rmdir(entry->fts_path);
		else
			unlink(entry->fts_path);
	fts_close(fts);
}

uint64_t folder_bytes(const char *path)
{
	uint64_t bytes = 0;

	FOLDER_WALK (walk, path)
		bytes += (uint64_t)walk.status->st_blocks * BYTES_IN_BLOCK;
	return bytes;
}

int64_t file_clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	return nanoseconds_of(now);
}

struct folder_walk folder_walk_begin(const char *start)
{
	return (struct folder_walk){open_walk(start), .start_length = strlen(start)};
}

bool folder_walk_next(struct folder_walk *walk)
{
	while (walk->fts && (walk->entry = fts_read(walk->fts))) {
		unsigned kind = walk->entry->fts_info;

		if (kind == FTS_DP || kind == FTS_DNR || kind == FTS_NS || kind == FTS_ERR)
			continue;
		walk->path = walk->entry->fts_path;
		walk->name = walk->path + LESSER(walk->start_length, strlen(walk->path));
		walk->name += *walk->name == '/';
		walk->status = walk->entry->fts_statp;
		return true;
	}
	return false;
}

void folder_walk_skip(struct folder_walk *walk)
{
	fts_set(walk->fts, walk->entry, FTS_SKIP);
}

void folder_walk_end(struct folder_walk *walk)
{
	if (walk->fts)
		fts_close(walk->fts);
}
