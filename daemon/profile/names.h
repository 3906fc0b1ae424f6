/* What the frames of one dso are called. Made on first use, and kept with the index. Any thread. */
#pragma once

#include "profile/index.h"
#include "symbols/dwarf/functions.h"

enum names_detail {
	NAMES_OF_CALLERS = 1,	 /* all the dso's frames, and not only the sampled ones */
	NAMES_BY_FUNCTION = 2,	 /* an entry is a source function, and not a printed name */
	NAMES_WITH_INLINING = 4, /* a frame has its whole inline chain, with lines */
	NAMES_UNPLACED = 8	 /* the functions are those of unplaced.h */
};

enum {
	ENTRY_UNNAMED = 0
};

struct name_entry {
	const char *name; /* NULL for ENTRY_UNNAMED, unless the dso is one function */
	const struct function *function; /* NULL if only the name tells entries apart */
	uint32_t symbol;		 /* one of its symbols; NO_ID if it was only seen inlined */
};

struct position {
	const struct source_file *file;
	uint32_t line;
};

struct level {
	uint32_t entry;
	uint32_t position; /* NO_ID if unknown. In an outer level, that of the inlined call. */
};

struct names {
	VEC(struct name_entry) entries;
	VEC(struct position) positions;
	VEC(const char *) whole_functions; /* see names_whole_function() */
	/* A .dwo or dwz file that was not found, so that inline chains are incomplete; or NULL. */
	const char *missing_debug_file;

	/* By the frame's rank. */
	uint32_t frame_count;
	uint64_t *addresses; /* the binary's own; the frame's offset if there is no binary */
	uint32_t *symbols;   /* NO_ID if there is none */
	/* A frame has at least one level. They run from innermost to the out-of-line function. */
	uint32_t *first_level;
	VEC(struct level) levels;
};

/*
 * Where a runtime gives no lines, a position stands for a whole function. Its line is that of the
 * definition, or 0 if that is unknown. This returns the function's name in the source; else NULL.
 */
static inline const char *names_whole_function(const struct names *names, uint32_t position)
{
	return position < names->whole_functions.count ? names->whole_functions.items[position]
						       : NULL;
}

/* Makes room for the names in the index. Call it before another thread can see the index. */
void names_prepare(struct index *index, size_t dso_count);
/* `detail` is a set of names_detail. */
const struct names *names_get(struct pool *scratch, const struct index *index, uint32_t dso_id,
			      const struct dso *dso, const struct binding *binding,
			      unsigned detail);
/* As names_get(), but NULL if the names have not been made yet. It does not wait. */
const struct names *names_find(const struct index *index, uint32_t dso_id,
			       const struct binding *binding, unsigned detail);
