/* The list of functions or threads on the main screen, with the trees that are unfolded in it. */
#pragma once

#include "client/browse/tree.h"

#define NO_LINE SIZE_MAX

struct unfolded {
	struct unfolded *next; /* in the order of the rows */
	size_t row;
	struct tree tree;
	struct tree_view view; /* of the current frame */
};

/* The state of its screen. */
struct list {
	bool is_of_threads, ranks_inclusive, unfolds_callees;
	bool steps_in; /* the cursor goes down into the tree as soon as that has come */
	struct unfolded *trees;
};

/* What a line of the body is. A frame's `detail` is that of the cursor, or NULL. */
struct position {
	size_t row;
	struct unfolded *unfolded; /* the row's tree, or NULL */
	size_t tree_line;	   /* NO_LINE on the row itself */
	const cJSON *keys;	   /* the row or the node; NULL if there is none */
};

void list_compose(struct screen *screen, struct frame *frame);
void list_remove_tree(struct list *list, const struct unfolded *tree);
