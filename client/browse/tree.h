/* The callers or callees that are unfolded under one function. Each open node is one request. */
#pragma once

#include "client/browse/screen.h"

struct tree {
	const char *symbol;
	bool shows_callers;
	cJSON *open; /* by the id of each open node: whether all its children are shown */
};

struct tree_line {
	const cJSON *node; /* NULL for the titles, and for an error */
	size_t depth;
	size_t parent; /* its line */
	bool is_open;
};

struct tree_view {
	struct printout text;
	struct tree_line *lines; /* one for each line of `text` */
	bool is_waiting;
};

/* Its memory is that of the current arena, which must also be current when it is changed. */
struct tree tree_create(const char *symbol, bool shows_callers);
struct tree_view tree_compose(const struct tree *tree, const struct screen *screen, size_t width);
/* Opens or closes the node of a line. On `[...]`, shows the siblings that it gathers. */
void tree_toggle(struct tree *tree, const struct tree_view *view, size_t line);
