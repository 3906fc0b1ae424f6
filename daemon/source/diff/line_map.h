/*
 * What became of each line between two texts. Line ends, indentation and trailing white space make
 * no difference, and swapping the texts gives the inverse map. Any thread may read a map.
 */
#pragma once

#include "source/text.h"

enum line_side {
	LINE_OLD,
	LINE_NEW,
};

enum line_status {
	LINE_UNCHANGED,
	LINE_EDITED,
	LINE_ADDED,   /* only on the new side */
	LINE_REMOVED, /* only on the old side */
};

struct line_fate {
	enum line_status status;
	uint32_t counterpart; /* its line on the other side; 0 if added or removed */
	bool moved;	      /* out of order with the rest, and not just shifted */
	bool rewritten;	      /* edited past recognition: only its place pairs it */
};

struct line_map;

/* Cached by the texts' hashes. Lasts as long as `pool`, and needs the texts no longer. */
const struct line_map *line_map_between(struct pool *pool, const struct source_text *old_text,
					const struct source_text *new_text);
/* Whether there were too many changed lines to look for what each of them became. */
bool line_map_is_partial(const struct line_map *map);
/* Whether every line is unchanged, and has the same number. */
bool line_map_is_identity(const struct line_map *map);

/* Lines count from 1. Line 0 maps to 0, and lines past the end go on in step, all unchanged. */
struct line_fate line_map_follow(const struct line_map *map, enum line_side side, uint32_t line);

/* Changed lines with no unchanged one among them, by their place on the new side. */
struct changed_run {
	uint32_t line_before; /* 0 at the top */
	uint32_t line_count;  /* 0 if lines were only removed */
};

/* The run that a changed line of either side is in. */
struct changed_run line_map_run_at(const struct line_map *map, enum line_side side, uint32_t line);

/*
 * Whether the code on the lines from `a` to `b` (in either order, both included) is edited, added
 * or removed, or the other side has code of its own between them. Blank lines and whole-line
 * comments do not count, while lines that moved into, out of or within the range do. O(log n).
 */
bool line_map_code_changed_between(const struct line_map *map, enum line_side side, uint32_t a,
				   uint32_t b);

/* "unchanged", "edited", "added" or "removed". */
const char *line_status_name(enum line_status status);
