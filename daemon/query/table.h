/* The flat histogram of a query, with every run's figures in each row. */
#pragma once

#include "query/query.h"

enum sort_key {
	KEY_COMM = 1 << 0,
	KEY_PID = 1 << 1,
	KEY_TID = 1 << 2,
	KEY_CPU = 1 << 3,
	KEY_DSO = 1 << 4,
	KEY_SYMBOL = 1 << 5,
	KEY_SRCFILE = 1 << 6,
	KEY_SRCLINE = 1 << 7,
};

/* What is no key of the table, or unknown, is NO_ID. */
struct task_key {
	uint32_t comm; /* in the table's `comms` */
	uint32_t pid, tid, cpu;
};

/* Pair ids. Code with no line is told apart by its function; with no file, by its binary. */
struct code_key {
	uint32_t binary, function, file, line;
};

struct row {
	const struct task_key *task;
	const struct code_key *code;
};

struct table {
	struct query *query;
	unsigned keys;
	bool children;
	VEC(struct row) rows;
	/* For each row, one for each run. */
	VEC(struct weight) self, inclusive;
	struct interner comms;
	id_vec functions; /* by row: see table_row_function() */
};

struct table *table_build(struct query *query, unsigned keys, bool children);

/* A row's weight in each run: inclusive if the table has `children`, and else its own. */
static inline const struct weight *table_ranked_weights(const struct table *table, size_t row)
{
	return (table->children ? table->inclusive.items : table->self.items) +
	       row * table->query->run_count;
}

static inline const struct weight *table_self_weights(const struct table *table, size_t row)
{
	return table->self.items + row * table->query->run_count;
}

/* The function that all of a row's cost is in; NO_ID if there are several. */
static inline uint32_t table_row_function(const struct table *table, size_t row)
{
	return table->functions.items[row];
}

/* Why the sides of a row pair. */
enum reason table_row_reason(const struct table *table, size_t row);

/* Under `--match name` with no dso key, one name is one row; its function stands only for that
 * name. */
static inline bool table_merges_names(const struct table *table)
{
	const struct query_request *request = table->query->request;

	return request->by_name && table->keys & KEY_SYMBOL && !(table->keys & KEY_DSO) &&
	       !request->pairs.count;
}
