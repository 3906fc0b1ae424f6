/* Regular expressions, in Perl's syntax, for the lines that programs print. */
#pragma once

#include "base/common.h"

enum {
	MOST_GROUPS = 8
};

struct match {
	/* The whole match comes first. A group that took no part is NULL. */
	const char *groups[MOST_GROUPS];
	const char *after[MOST_GROUPS]; /* the rest of the line after each group */
};

/* NULL if the pattern is valid, and otherwise what is wrong with it. */
const char *pattern_fault(const char *pattern);
/* `pattern` is valid, and lasts as long as the program, since it is compiled only once. */
bool pattern_match(const char *pattern, const char *line, struct match *match);
/* The number of the group `(?<NAME>...)`; 0 if there is none. */
size_t pattern_group_called(const char *pattern, const char *name);
/* A pattern that matches this text alone, in the syntaxes of POSIX, Go and Rust too. */
const char *pattern_quote(const char *text);
