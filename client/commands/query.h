/* Runs a query command: asks, joins pages, goes through the events, and prints. */
#pragma once

#include "client/render/view.h"

/* How many rows a person gets without asking for more. */
#define READABLE_ROWS 30

/* The default row limit: READABLE_ROWS, or fewer if the top rows would scroll off the terminal. */
unsigned rows_on_screen(void);

struct query {
	const char *method;
	const char *list;  /* the member of the result that comes in pages, or NULL */
	unsigned readable; /* its default `limit` for people; 0 for none */
	void (*print)(const struct answer *answer); /* for every format but JSON */
};

/*
 * The invocation must have its `sides` already. Text and Markdown show every event unless the user
 * chose one; the other formats show the first. Returns the result for the first.
 */
const cJSON *query_run(struct invocation *invocation, const struct query *query);
/* Likewise, for the first event alone. */
const cJSON *query_run_once(struct invocation *invocation, const struct query *query);
/* For output that holds one event: says which, if the user left the choice to us. */
void query_name_other_events(const struct invocation *invocation, const cJSON *result);
