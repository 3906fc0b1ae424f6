/* The figures that stand beside a source line or an instruction. */
#pragma once

#include "client/render/rows.h"

struct costs {
	const cJSON *result;
	size_t first_side, side_count; /* the sides that are shown */
	bool inclusive;		       /* some row's inclusive cost is not its own */
	double hottest;		       /* the greatest self cost, or change of it, of any row */
	struct scale scale;
};

/* For the rows of a result's `list`, and all its sides. */
struct costs costs_for(const struct answer *answer, const char *list);
/* Begins a table row, and puts its figures. They are blank for a NULL `row`. */
void costs_begin_row(struct table *table, const struct costs *costs, const cJSON *row);
/* The style of a row's text: the hot stand out. */
unsigned costs_style(const struct costs *costs, const cJSON *row);
bool costs_row_is_sampled(const cJSON *row);

/* The heading: the sides' totals, then `title` and the result's `total`. */
void costs_print_heading(const struct answer *answer, const char *title);
/* Notes missing call stacks, and explains the mark for noise. */
void costs_print_footer(const struct answer *answer);
