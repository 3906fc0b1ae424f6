/* Standard output, messages on standard error, and the way out. */
#pragma once

#include "base/common.h"

enum {
	EXIT_GATE = 1,
	EXIT_ERROR = 2
};

/* Styles combine with |. They show only on a terminal, and not under NO_COLOR. */
enum style {
	STYLE_PLAIN = 0,
	STYLE_BOLD = 1,
	STYLE_DIM = 2,
	STYLE_WORSE = 4,
	STYLE_BETTER = 8,
	STYLE_ACCENT = 16,
};

/* As they are: only for our own text, and for what is already safe. */
void output_bytes(const void *bytes, size_t length);
void output_raw(const char *text);
void output_spaces(size_t count);
/* Made safe, so a newline in it shows as an escape. */
void output_text(unsigned style, const char *text);
/* The same, and ends the line. */
PRINTF_LIKE(2) void output_line(unsigned style, const char *format, ...);
/* Made safe and wrapped to `width`, given that the line already reaches column `indent`. */
void output_paragraph(unsigned style, const char *text, size_t indent, size_t width);

bool output_is_terminal(void);
/* The terminal's columns; SIZE_MAX when output goes elsewhere. */
size_t output_width(void);
/* Its lines, likewise. */
size_t output_height(void);
/* The columns of the terminal on a descriptor; SIZE_MAX if it is none. */
size_t terminal_width(int fd);
/* False once the reader has gone, which is no error. Any other failure ends the program. */
bool output_flush(void);

/* Messages are made safe. */
PRINTF_LIKE(1) _Noreturn void fail(const char *format, ...);
/* One line on standard error; the same line is never printed twice. */
PRINTF_LIKE(1) void notice(const char *format, ...);
/* Drops all later notices. */
void notice_silence(void);
