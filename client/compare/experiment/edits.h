/* The edits that lead from a fast version to a slow one, and versions with some of them undone. */
#pragma once

#include <ctype.h>

#include "client/compare/tree/snapshot.h"

/* The sides of an edit. */
enum {
	FAST,
	SLOW
};

struct edited_file {
	struct snapshot_file sides[2]; /* the mode is 0 on a side that lacks it */
};

struct line_span {
	size_t first, count; /* from 0 */
};

/* One hunk without context; or what is left of a file's change, as its name or its very being. */
struct edit {
	size_t file;
	bool is_hunk;
	struct line_span lines[2];
	const char *texts[2]; /* the lines that changed */
	const char *heading;  /* the line that git takes for the start of its function */
};

struct edits {
	const struct repository *repository;
	const struct snapshot *slow;
	struct edited_file *files;
	size_t file_count;
	struct edit *list; /* by file, and then by line */
	size_t count;
};

struct edits edits_between(const struct repository *repository, const struct snapshot *fast,
			   const struct snapshot *slow);
/* Its path on the slow side, or else the one that it had. */
const char *edit_path(const struct edits *edits, const struct edit *edit);
/* Whether it touches these lines of the slow side, which count from 1, or lies `slack` from them.
 */
bool edit_is_at(const struct edit *edit, size_t first, size_t last, size_t slack);
/* The function that it lies in, with its scopes, by its heading. NULL if that shows none. */
const char *edit_function(const struct edit *edit);
/* The slow version, with the edits of the set undone. */
struct snapshot edits_undo(const struct edits *edits, const bool *set);
/* Undoes in `target` what leads from `fast` to `slow`, and later edits of the same lines with it.
 */
struct snapshot edits_undo_in(const struct repository *repository, const struct snapshot *fast,
			      const struct snapshot *slow, const struct snapshot *target);
/* A copy whose slow side has the paths and lines that the edits have come to in `target`. */
struct edits edits_located_in(const struct edits *edits, const struct snapshot *target);
/* What `git apply` takes to make `to` of `from`. */
struct finished edits_patch(const struct repository *repository, const struct snapshot *from,
			    const struct snapshot *to);

/* A line that is not indented defines the name before its parameters or value. NULL if none. */
const char *name_defined_by(const char *line);

static inline bool is_of_word(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_';
}
