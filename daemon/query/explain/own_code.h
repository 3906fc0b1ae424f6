/* Tells the user's own code from that of the system and of installed libraries. */
#pragma once

#include "base/path.h"
#include "query/query.h"

static inline bool source_file_is_own(const struct source_file *file, const struct binary *binary)
{
	return !path_is_of_system(file->path) && !path_is_of_system(binary_path(binary));
}

/* `file` is a pair id. */
static inline bool file_is_own(const struct query *query, uint32_t file)
{
	const struct file_member *member =
		&query->pairs.files.items[file].sides[pairs_last_side_of_file(query, file)];

	return source_file_is_own(member->file, member->binary);
}
