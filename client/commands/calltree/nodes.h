/* Showing the nodes of a `callchains` result. */
#pragma once

#include "client/render/rows.h"

struct node_view {
	const struct answer *answer;
	size_t sides;
	const char *value; /* percent, period or count */
	const char *share; /* the member that a percentage comes from */
	bool shows_self;
	struct scale scale;
};

struct node_view node_view_of(const struct answer *answer);
/* A node's function, and its line and address where they are keys. */
const char *node_name(const struct node_view *view, const cJSON *node);
/* One side's figure, as the `value` of -g asks. Periods and counts have all their digits. */
const char *node_value(const struct node_view *view, const cJSON *node, size_t side);
/* Begins a row with the node's figures; with empty cells if it is NULL. */
void node_put_figures(struct table *table, const struct node_view *view, const cJSON *node);
/* The columns that name a node for programs, and its place for editors. */
void node_put_keys(struct table *table, const cJSON *node);

/* Prints perf's types graph and fractal. */
void tree_print(const struct node_view *view);
/* Prints perf's types flat and folded. */
void chains_print(const struct node_view *view);
