/* The terminal, through ncurses. It is restored at exit, and on any signal that can be caught. */
#pragma once

#include "base/common.h"

/* A key is a character's code point, or one of these. */
enum key {
	PRESSED_NOTHING = 0,
	PRESSED_TAB = '\t',
	PRESSED_ENTER = '\n',
	PRESSED_ESCAPE = 27,
	PRESSED_BACKSPACE = 127,
	PRESSED_UP = 0x110000,
	PRESSED_DOWN,
	PRESSED_LEFT,
	PRESSED_RIGHT,
	PRESSED_PAGE_UP,
	PRESSED_PAGE_DOWN,
	PRESSED_HOME,
	PRESSED_END,
	PRESSED_OTHER, /* a resize too */
};

#define CONTROL(letter) ((letter)&0x1f)

void terminal_open(void);
void terminal_close(void);
size_t terminal_columns(void);
size_t terminal_rows(void);
/* Never waits. */
int terminal_read_key(void);

void terminal_erase(void);
/* Takes safe text, in which styles are the escapes that output_text writes. It is cut to fit. */
void terminal_put(size_t row, size_t column, const char *text, bool reversed);
void terminal_show(void);

/* Lends the terminal to the user's editor until that ends. Returns the problem, or NULL. */
const char *terminal_edit(const char *file, double line);
