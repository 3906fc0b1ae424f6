/* The daemon's figures as short texts for an editor. `cells` is the `sides` of a row. */
#pragma once

#include "client/lsp/document.h"

/* What an editor shows beside one line. */
struct line_mark {
	size_t line;
	const char *label; /* NULL if the line is not worth a mark */
	const char *kind;  /* "hot", "slower", "faster", or "stale" once the line is edited */
	double share;	   /* of the cost or the change, as a percentage of the total */
};

/* A cost or a change in the session's unit: "12.0 ms", "+12.0 ms". */
const char *wording_amount(double period);
const char *wording_signed_amount(double change);
/*
 * The change of a later side's cell: "+337.0 ms (+227.7%)", with "~" in front within noise.
 * Where the speed of the machine differed, a significant change is given without that part.
 */
const char *wording_change(const cJSON *cell);
/* Whether what a line or function calls adds enough to its own cost to be worth the words. */
bool wording_includes_calls(const cJSON *cells);
/* For a row of the document's `lines`. */
struct line_mark wording_line(const struct text_document *document, const cJSON *row);
/* The totals of a ready session in a few words, with the verdict if it compares. */
const char *wording_summary(void);
/* The same at length, as the command line gives it. */
const char *wording_verdict(void);
/* The recordings and their totals, a line for each side. */
const char *wording_sides(void);
