/* What differs between two revisions of one repository, in files of any kind. */
#pragma once

#include "base/vec.h"
#include "source/diff/line_map.h"

/* For one thread at a time. All paths are absolute, in the work tree. */
struct revision_range;

/*
 * `place` is any file or folder in the work tree, and `after` is NULL for the work tree itself.
 * Returns NULL if there is no such repository or revision, or it cannot be read.
 */
struct revision_range *revision_range_open(struct pool *pool, const char *place, const char *before,
					   const char *after);

/* Whether either side has the file. */
bool revision_range_tracks(const struct revision_range *range, const char *path);
/* NULL if that side does not track the file. The text lasts as long as the range. */
const struct source_text *revision_range_text(struct revision_range *range, enum line_side side,
					      const char *path);

typedef VEC(const char *) changed_file_vec;

/* Those that were edited, added or removed. */
const changed_file_vec *revision_range_files(struct revision_range *range);

struct range_line {
	const char *path;
	uint32_t line; /* of the new side; for a removal, the line that now follows it */
	enum line_side side;
	const char *text;
	const char *above; /* the text of the line before it on its side; can be empty */
};

typedef VEC(struct range_line) range_line_vec;

/* The removed and added lines of all files. They are worked out once. */
const range_line_vec *revision_range_all_lines(struct revision_range *range);
/* Those of the files for whose paths `is_wanted` holds. */
range_line_vec revision_range_lines(struct revision_range *range, bool (*is_wanted)(const char *));
