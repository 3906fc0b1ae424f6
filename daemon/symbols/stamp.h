/* What a file system tells of one version of a file. */
#pragma once

#include <time.h>

#include "base/file.h"

struct stamp {
	struct file_identity identity;
	int64_t changed_ns;  /* ctime */
	int64_t created_ns;  /* 0 if unknown */
	int64_t taken_ns;    /* when we looked */
	uint32_t generation; /* of the inode; 0 if unknown */
	uint32_t links, owner;
};

struct stamp stamp_of(const struct file *file);
/*
 * Whether a package manager installed the file. That never writes in place, but renames a new file
 * over the old, so the file cannot change while it is open.
 */
bool stamp_belongs_to_system(const struct stamp *stamp, const char *path);
int64_t stamp_clock_ns(clockid_t clock);
