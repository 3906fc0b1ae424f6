/* Seeks the causes of one slowdown: among the suspects, then the commits, then all the edits. */
#pragma once

#include "client/compare/experiment/history.h"
#include "client/compare/experiment/laboratory.h"

/* Edits whose undoing was confirmed to remove some of the slowdown. */
struct proven {
	struct edits edits; /* with the lines of the new side */
	bool *set;
	bool is_minimal;
	const struct experiment *experiment;
	/* False if the edits could be undone only in the commit that made them. */
	bool is_of_new_side;
	bool is_whole_commit, is_layout;
	struct history_step step; /* its `commit` is NULL if none is known */
};

/* A likely cause that is not among the proven ones. */
struct tried_suspect {
	const cJSON *place;
	bool is_refuted;
	const char *reason; /* a clause on what undoing it showed */
};

struct inquiry {
	struct proven *proven;
	size_t proven_count;
	struct tried_suspect *suspects;
	size_t suspect_count;
	double left; /* the part of the slowdown that the proven causes do not account for */
	/* NULL, or a sentence on how far a search came that proved nothing. */
	const char *lead;
};

/* `inquiry` is up to date at every moment, so it holds what is known if this fails half way. */
void inquiry_hold(struct laboratory *laboratory, struct inquiry *inquiry);
