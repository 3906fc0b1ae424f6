/* Writes to standard output or into a buffer, and reports failures on standard error. */
#pragma once

#include "client/base/exit_status.h"
#include "client/base/memory.h"

/* Styles combine with |. They show only on a terminal, and not under NO_COLOR. */
enum style {
	STYLE_PLAIN = 0,
	STYLE_BOLD = 1,
	STYLE_DIM = 2,
	STYLE_WORSE = 4,
	STYLE_BETTER = 8,
	STYLE_ACCENT = 16,
};

/* A row of a table, as it was written into a buffer. */
struct output_row {
	size_t offset;	  /* in the buffer's text */
	unsigned style;	  /* of all its cells together */
	const char *file; /* its place in the source, or NULL */
	double line;
};

/* Stands in for standard output, for a front end that places the rendered text itself. */
struct output_buffer {
	struct builder text;  /* grows in the arena that is current while rendering */
	size_t width, height; /* what tables and paragraphs must fit; 0 for no limit */
	bool colour;	      /* whether styles are written, as ANSI escapes */
	struct output_row *rows;
	size_t row_count;
};

/* Sends all later output into the buffer; with NULL, to standard output again. */
void output_redirect(struct output_buffer *buffer);
/* Tells the buffer, if there is one, that this row comes next. Its offset is filled in. */
void output_begin_row(struct output_row row);

/* These do not escape, so they are only for our own text and for the results of text_safe. */
void output_bytes(const void *bytes, size_t length);
void output_raw(const char *text);
void output_spaces(size_t count);
/* Escapes control characters, newlines included. */
void output_text(unsigned style, const char *text);
/* The same, and ends the line. */
PRINTF_LIKE(2) void output_line(unsigned style, const char *format, ...);
/* Escapes, and wraps to `width`, given that the line already reaches column `indent`. */
void output_paragraph(unsigned style, const char *text, size_t indent, size_t width);

bool output_is_terminal(void);
/* The terminal's columns; SIZE_MAX when output goes elsewhere. */
size_t output_width(void);
/* The terminal's lines; SIZE_MAX when output goes elsewhere. */
size_t output_height(void);
/* The columns of the terminal on a descriptor; SIZE_MAX if it is none. */
size_t terminal_width(int fd);
/* False once the reader has gone, which is no error. Any other failure ends the program. */
bool output_flush(void);

struct failure {
	const char *kind; /* the daemon's, or one that docs/commands.md lists */
	const char *message;
	const char *output; /* the last that a program printed before it failed, or NULL */
};

/* Prints the failure with controls escaped and exits, unless it is called under fail_catch. */
_Noreturn void fail_with(struct failure failure);
/* The same, for a failure of the kind `failed`. */
PRINTF_LIKE(1) _Noreturn void fail(const char *format, ...);
/* Says whether a failure is also printed as JSON, on standard output. */
void fail_as_json(bool wanted);
/*
 * Runs code that was written for one-shot commands in one that must go on. Returns NULL, or the
 * message of the `fail` that ended `work`; nothing is printed. A failure skips all cleanup, so
 * `work` should hold nothing but memory of the caller's arena.
 */
const char *fail_catch(void (*work)(void *context), void *context);
/* Prints a message on standard error as `fail` does, but returns. */
void complain(const char *message);
/* One line on standard error; the same line is never printed twice. */
PRINTF_LIKE(1) void notice(const char *format, ...);
/* Lets the notices that were printed so far be printed again. */
void notice_forget(void);
/* Drops all later notices. */
void notice_silence(void);
