/* Tells the package and its version from the path of a file that Cargo or Go fetched. */
#pragma once

#include "source/revision_range.h"

struct package {
	const char *name; /* NULL if the path is of none */
	const char *version;
};

struct package package_of_path(struct pool *pool, const char *path);
/* The added line of a lock file or a manifest that asks for it, or NULL. `range` can be NULL. */
const struct range_line *package_line_of(struct revision_range *range, struct package package);
