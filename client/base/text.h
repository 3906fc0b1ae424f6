/*
 * Escapes and shortens text from recordings and users, so that it can be shown. A result is in the
 * current arena, or is the input itself.
 */
#pragma once

#include "client/base/memory.h"

#define NOT_UTF8 UINT32_MAX
#define ELLIPSIS "..."
#define ARROW " -> "
/* How many digits of a commit's hash people are shown. */
#define SHORT_HASH 7

/* Reads one character and steps over it. A stray byte gives NOT_UTF8. */
uint32_t text_next(const char **at);
/* Whether a terminal would act on the character: C0, C1, line separators and bidi controls. */
bool text_is_control(uint32_t character);

/* Writes controls and stray bytes as \x1b or \u202e. */
const char *text_safe(const char *text);
/* As text_safe, and also escapes all that Markdown or HTML would interpret. */
const char *text_markdown(const char *text);
/* Source text: replaces tabs with spaces, to every eighth column. */
const char *text_expand_tabs(const char *text);

/* The functions below take results of text_safe. Widths are in terminal columns. */
size_t text_width(const char *text);
/* Shortens to `width`, keeping the start. */
const char *text_cut_end(const char *text, size_t width);
/* Shortens to `width`, keeping the end, as suits a path. */
const char *text_cut_start(const char *text, size_t width);
/* Keeps both ends. */
const char *text_cut_middle(const char *text, size_t width);
/* Cuts with one of the functions above, so that both halves of "old -> new" keep a part. */
const char *text_cut_pair(const char *text, size_t width,
			  const char *(*cut_half)(const char *text, size_t width));
