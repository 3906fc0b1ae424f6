/* The differences between the sides that can be causes, and those of them that are in the sources.
 */
#pragma once

#include "query/explain/edits.h"
#include "query/explain/rules.h"

enum cause_kind {
	CAUSE_EDIT,
	CAUSE_DEFINITION,
	CAUSE_BUILD,
	CAUSE_BINARY,
	CAUSE_DEPENDENCY,
	/* Only experiments find these. */
	CAUSE_FILE,
	CAUSE_LAYOUT,
};

/* Arrays of two are by enum line_side. */
struct difference {
	enum cause_kind kind;
	unsigned doubts;

	/* Of an edit or a definition. The files differ if its item moved from one to another. */
	uint32_t files[2];
	const struct source_items *texts[2];
	struct source_hunk hunk;

	/* Of the other kinds. */
	uint32_t site;		       /* its dearest */
	const char *package;	       /* of a dependency */
	const char *settings[2];       /* the versions, or the flags that only one side has */
	const struct range_line *line; /* of a build file that makes the change; NULL if unknown */
};

/* Where an item of an old file is now, if that is in another file. */
struct moved_item {
	uint32_t file, item;
	struct idmap lines; /* the new line of each old one that is still there */
};

struct differences {
	VEC(struct difference) list; /* first the hunks; those of one item are in a row, in order */
	uint32_t hunk_count;
	struct idmap of_line[2]; /* by file and line */
	struct idmap move_ids;	 /* by old file and item */
	VEC(struct moved_item) moves;
};

/* All hunks of the user's own files that can have changed the program. */
struct differences differences_of_sources(struct edits *edits);

static inline bool cause_kind_is_hunk(enum cause_kind kind)
{
	return kind == CAUSE_EDIT || kind == CAUSE_DEFINITION;
}

/* The item that it is in, or NULL. */
static inline const struct source_item *difference_item(const struct difference *difference)
{
	enum line_side side = source_hunk_side(&difference->hunk);

	return !cause_kind_is_hunk(difference->kind) || difference->hunk.items[side] == NO_ID
		       ? NULL
		       : &difference->texts[side]->list.items[difference->hunk.items[side]];
}

/* Whether it is a whole item that only this side has. */
static inline bool difference_is_only_on(const struct difference *difference, enum line_side side)
{
	return cause_kind_is_hunk(difference->kind) && difference->hunk.items[side] != NO_ID &&
	       difference->hunk.items[!side] == NO_ID;
}

/* Runs over the lines of a side of its hunk; `words` has the lexemes of each. */
#define difference_each_line(words, difference, side)                                \
	vec_each (line_, &(difference)->hunk.lines[side])                            \
		for (struct lexeme_range words =                                     \
			     source_line_lexemes((difference)->texts[side], *line_); \
		     (words).first; (words).first = NULL)
