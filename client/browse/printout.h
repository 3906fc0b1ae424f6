/* What the command line would print, as lines that a screen can place. They are in the arena. */
#pragma once

#include "client/commands/query.h"

struct printed_line {
	const char *text;	      /* safe, with the escapes of its styles */
	const struct output_row *row; /* NULL unless it is a row of a table */
};

struct printout {
	struct printed_line *lines;
	size_t count;
};

/* All output between these two goes into the printout, laid out for this width. */
void printout_begin(size_t width);
struct printout printout_end(void);

/* An answer for the printers of the commands. `settings` are their options, and may be NULL. */
struct answer *printout_answer(const cJSON *params, const cJSON *result, cJSON *settings);
/* A wrapped paragraph. */
struct printout printout_of_text(unsigned style, const char *text, size_t width);

void printout_add(struct printout *printout, const char *text);
void printout_extend(struct printout *printout, struct printout more);
/* A line's text without its first columns, which must hold no wide character. */
const char *printout_shifted(const char *text, size_t columns);
/* A line's text without the escapes of its styles. */
const char *printout_plain(const char *text);
