/* The output format that the user chose, and the lines that stand around a table. */
#pragma once

#include "client/cli/command.h"
#include "client/io/output.h"

enum format {
	FORMAT_TEXT,
	FORMAT_MARKDOWN,
	FORMAT_QUICKFIX,
	FORMAT_CSV,
	FORMAT_SEPARATED, /* perf's -t */
	FORMAT_JSON,
};

struct view {
	enum format format;
	const char *separator;
	bool quiet;
	bool full_names;
};

/* What a printer gets: one result, and how it was asked for. */
struct answer {
	const struct invocation *invocation;
	const struct view *view;
	const cJSON *params; /* as sent for this event */
	const cJSON *result;
};

struct view view_of(const struct invocation *invocation);
/* Whether the output is for programs, which want every row and bare figures. */
bool view_is_data(const struct view *view);
/* Whether headings and notes show: in text and Markdown, unless --quiet. */
bool view_has_prose(const struct view *view);
/* Whether template arguments are folded: for people, unless --full-names. */
bool view_folds_names(const struct view *view);
/* The columns that tables must fit; SIZE_MAX if nothing is cut. */
size_t view_width(const struct view *view);

/* These print nothing unless the view has prose. They escape, and wrap to the terminal. */
void view_gap(const struct view *view);
PRINTF_LIKE(2) void view_heading(const struct view *view, const char *format, ...);
PRINTF_LIKE(3) void view_note(const struct view *view, unsigned style, const char *format, ...);
/* Notes that rows were left out, if the result's `count` exceeds the length of its `list`. */
void view_note_cut(const struct view *view, const cJSON *result, const char *list);
