/* Opens the files that users and recordings name, and tells whether they have changed since. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "base/pool.h"

/* Stays the same across a rename, which is why ctime is no part of it. Has no padding. */
struct file_identity {
	uint64_t device, inode, size;
	int64_t mtime_ns;
};

/* A time too far away to fit wraps around. */
static inline int64_t nanoseconds_of(int64_t seconds, int64_t fraction)
{
	return (int64_t)((uint64_t)seconds * 1000000000U + (uint64_t)fraction);
}

struct file_identity file_identity_of(const struct stat *status);
/* Whether the path leads to that version of that file; for a zeroed identity, to nothing. */
bool file_is_at(const char *path, const struct file_identity *identity);

static inline bool file_identity_equal(const struct file_identity *a, const struct file_identity *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

struct file {
	int fd;
	struct file_identity identity; /* when it was opened */
};

/* Opens a regular file to read, until the pool goes. Anything else is refused unopened. */
struct error *file_open(struct pool *pool, const char *path, struct file *out);
bool file_is_unchanged(const struct file *file);
/* Reads exactly `size` bytes, or fails with `file-changed`. */
struct error *file_read(const struct file *file, const char *path, uint64_t offset, size_t size,
			void *out);
