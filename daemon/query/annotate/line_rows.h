/* The rows in which `annotate` and `lines` show source lines: their order, numbers and text. */
#pragma once

#include "query/annotate/ledger.h"
#include "query/judge/judge.h"

enum line_order {
	ORDER_OF_FILE,
	ORDER_BY_SELF,
	ORDER_BY_INCLUSIVE,
};

struct line_row {
	uint32_t line;	  /* pair id; NO_ID for code without one */
	uint32_t account; /* NO_ID if it has no samples */
	uint32_t number;  /* NO_ID if the line is no longer there */
	uint32_t place;	  /* `number`, or else that of a line near to where it was */
	uint32_t tie;	  /* orders the lines that are gone from one place */
	uint32_t section; /* rows are ordered by this first */
	bool edited;
	const struct source_text *text; /* NULL if there is none */
	uint32_t number_in_text;
	/* The row's rank: the first number decides, and the second breaks ties. */
	double heat[2];
};

typedef VEC(struct line_row) line_row_vec;

/* A row with the numbering of `side`. Its text is that side's, or the last side's that has it. */
struct line_row line_row_of(struct query *query, uint32_t line, uint32_t side);
/* Renumbers a row for an editor's buffer. `map` leads there from the row's side. */
void line_row_follow(struct line_row *row, const struct line_map *map,
		     const struct source_text *buffer);
/* Sorts by section and place in the file, or with the greatest cost or change first. */
void line_rows_sort(line_row_vec *rows, const struct ledger *ledger, enum line_order order);
/* The mean period of a run, on the side where it is largest. */
double largest_mean_period(const struct query *query, const struct weight *weights);
/* Why the sides of the line pair. */
enum reason line_row_reason(const struct query *query, const struct line_row *row);
/* Warns if the text of `side`, or that of another side, is missing or stale. */
void line_rows_warn(struct query *query, uint32_t file, uint32_t side);

/* The rows, and their total, as one family of comparisons. */
struct family line_rows_family(const struct ledger *ledger, const line_row_vec *rows);
