/* The edits of each source file between the first side of a query and a later one. */
#pragma once

#include "query/query.h"
#include "source/revision_range.h"
#include "source/syntax/hunks.h"

enum file_state {
	FILE_UNREAD,
	FILE_UNKNOWN, /* a text is missing or stale */
	FILE_SAME,
	FILE_EDITED, /* or only one side has it */
};

struct file_edits {
	enum file_state state;
	struct source_hunks hunks;	  /* if it is edited */
	const struct line_map *map;	  /* likewise, if both sides have it */
	const struct source_items *items; /* of the new text, on first use */
};

/* Start one as {.query = query, .side = side}. */
struct edits {
	struct query *query;
	uint32_t side;
	/* These two are set by edits_add_all_files(). Without all, a side may merely seem to lack
	 * one. */
	bool has_all_files;
	struct revision_range *range;	/* NULL unless the sources are revisions of a repository */
	VEC(struct file_edits *) files; /* by pair id */
};

/* Pairs the project's files that have no samples too, since macros and types are in those. */
void edits_add_all_files(struct edits *edits);
/* `file` is a pair id. */
const struct file_edits *edits_of_file(struct edits *edits, uint32_t file);
/* The items of the file's new text; NULL if that is not known. */
const struct source_items *edits_items(struct edits *edits, uint32_t file);
/* By line of an edited file, whether the preprocessor left it out. NULL if none can be. */
const bool *edits_skipped_lines(struct pool *pool, struct edits *edits, uint32_t file,
				enum line_side side);
/* The tracked files that differ between the revisions, and whose texts were not compared. */
text_vec edits_uncompared_files(struct edits *edits);
