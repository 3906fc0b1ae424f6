/* The stacks of two sides as one tree of sites, with all that is known of each site's source. */
#pragma once

#include "query/explain/differences.h"

/* One level of an inline chain, on one side. */
struct stack_site {
	enum line_side side;
	/* Pair ids: as `diff` credits it, as the source has it, and the one whose machine code it
	 * is in. */
	uint32_t function, source_function, host;
	struct code_point point; /* of one of its frames */
	bool in_own_binary;
	bool lacks_callers;		  /* some stack begins with it */
	double cost;			  /* of the stacks through it */
	const struct source_file *source; /* NULL if it has no line */

	/* The rest is of the new text, or for code that is gone, of the place where it was. */
	uint32_t file; /* NO_ID outside the user's own files */
	/* Where the file's texts are not known, the line is 0 and the others are NO_ID. */
	uint32_t line, item;
	uint32_t difference; /* that changed the line, or NO_ID */
};

/* The samples of one stack. */
struct stack_end {
	uint32_t node;
	uint32_t victim;	/* the sampled function */
	struct weight *weights; /* one for each run */
};

struct stack_sites {
	struct trie trie; /* of sites, outermost first */
	VEC(struct stack_site) list;
	VEC(struct stack_end) ends;
	bool can_skip_callers; /* the stacks follow frame pointers, or there are none */
	/*
	 * A library function without a frame pointer hides its caller. By node, this is the site
	 * that stands for a function hidden above it, or NO_ID. It has no line and is in no stack.
	 */
	uint32_t *hidden_above;
};

/* The query must have two sides, and lines. */
struct stack_sites stack_sites_build(struct edits *edits, const struct differences *differences);
