/*
 * Tables in every format but JSON. Each cell comes with its column, and every row must bring the
 * same columns in the same order:
 *
 *	table_row(table, STYLE_PLAIN);
 *	table_figure(table, COLUMN("Share", "share", 0), figure_share(share), share);
 *	table_text(table, COLUMN("Symbol", "symbol", COLUMN_FUNCTION), name);
 *
 * Text is taken as it comes, and is escaped here.
 */
#pragma once

#include "client/render/view.h"

enum column_flag {
	/* These three shrink to fit the terminal. */
	COLUMN_FUNCTION = 1,   /* by name_cut */
	COLUMN_PATH = 2,       /* keeping the end */
	COLUMN_PROSE = 4,      /* keeping the start */
	COLUMN_OPTIONAL = 8,   /* left out on a narrow terminal, the leftmost first */
	COLUMN_IF_USED = 16,   /* people do not see it if all its cells are empty */
	COLUMN_FIGURE = 32,    /* aligned right; set by table_figure */
	COLUMN_PLACE = 64,     /* repeats what table_locate was told, so quickfix leaves it out */
	COLUMN_SPARE = 128,    /* left out only where names would be cut to almost nothing */
	COLUMN_INDENTED = 256, /* a function after spaces and a + or -, which are never cut */
};

struct column {
	const char *title; /* for text and Markdown; NULL leaves the column out of them */
	const char *key;   /* for CSV and -t; NULL leaves the column out of them */
	unsigned flags;
};

#define COLUMN(title, key, flags) ((struct column){title, key, flags})

struct table_cell {
	const char *text; /* already escaped */
	unsigned style;
};

struct table_row {
	struct table_cell *cells;
	size_t cell_count;
	unsigned style;
	const char *file;
	double line;
};

struct table {
	const struct view *view;
	struct column *columns;
	size_t column_count;
	struct table_row *rows;
	size_t row_count;
	struct table_cell *last_cell; /* NULL if the last cell put is not shown in this view */
};

struct table *table_create(const struct view *view);
void table_row(struct table *table, unsigned style);
/* NULL is an empty cell. */
void table_text(struct table *table, struct column column, const char *text);
/* People see `shown` and programs `value`. If `shown` is NULL, the cell is empty for both. */
void table_figure(struct table *table, struct column column, const char *shown, double value);
/* For programs only: the number that `owner` has under `key`, or an empty cell. */
void table_member(struct table *table, const char *key, const cJSON *owner);
/* Adds to the style of the cell that was put last. */
void table_style(struct table *table, unsigned style);
/* Where this row is in the source. Quickfix shows only rows that have a place. */
void table_locate(struct table *table, const char *file, double line);

/*
 * A table with one row for each item, which `add_row` begins and fills. For an empty list it is
 * called with NULL, to learn the columns.
 */
struct table *table_of_list(const struct view *view, const cJSON *list,
			    void (*add_row)(struct table *table, const cJSON *item,
					    const void *context),
			    const void *context);
void table_print(const struct table *table);

/* These are the parts of table_print. */
void table_print_text(const struct table *table, size_t width);
bool table_shows_column(const struct table *table, size_t column);
/* The cells of a column, cut to fit. Names that only the cut has made equal get a number. */
const char **table_fit_column(const struct table *table, size_t column, size_t width);
