/* The cost of each line of one source file, and the callers on whose behalf each line ran. */
#pragma once

#include "query/annotate/file_choice.h"
#include "query/annotate/line_rows.h"

struct line_caller {
	uint32_t line;
	uint32_t function; /* NO_ID where the line's function is the root of the stack */
	uint32_t account;
	double heat;
};

struct line_callers {
	struct ledger ledger;
	VEC(struct line_caller) list; /* by line, and then hottest first */
	struct idmap first_of_line;
};

/* Lines of the build that still follow one another in the buffer. */
struct renumbered_run {
	uint32_t built, line, count;
	bool edited;
};

struct file_lines {
	struct ledger ledger;
	struct file_choice choice;
	/*
	 * The side whose line numbers the rows have. With a buffer, they are mapped from there to
	 * it.
	 */
	uint32_t side;
	uint32_t total; /* the account of the whole file */
	line_row_vec rows;
	struct family family; /* of all the rows, so that no limit changes which are significant */
	struct line_callers callers;

	/* The text that the rows' side was built from; NULL if the file has no samples. */
	const struct source_text *built;
	VEC(struct renumbered_run) renumbering;
};

struct file_lines_request {
	const char *source;
	const struct source_text *buffer; /* NULL if there is none */
	enum line_order order;
};

/* The query needs stacks and lines, and must be as it was opened. */
struct error *file_lines_build(struct query *query, const struct file_lines_request *request,
			       struct file_lines *out);
/* Drops the rows whose inclusive share is below this on every side. */
void file_lines_drop_below(struct file_lines *lines, double percent);
/*
 * Fills `renumbering`, from the lines of the build to those of the request's buffer. False if
 * there is no text to start from.
 */
bool file_lines_renumber(struct file_lines *lines, const struct file_lines_request *request);
/*
 * Finds the callers of rows `first` up to `end` only, since a large file has far more callers than
 * are shown. Call it once.
 */
struct error *file_lines_find_callers(struct file_lines *lines, size_t first, size_t end);
/* The callers of a row's line, and how many there are. */
const struct line_caller *file_lines_callers(const struct file_lines *lines,
					     const struct line_row *row, size_t *count);
/* The calling context (context.h) that narrows the query to the calls from this caller. */
const char *file_lines_context(struct query *query, const struct line_caller *caller);
