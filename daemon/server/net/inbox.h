/* Cuts what a socket delivers into lines. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

/* A zeroed one is empty. */
struct inbox {
	char *bytes;
	size_t capacity;
	size_t start, searched, end; /* of the line that is not taken yet */
	bool is_skipping;	     /* the rest of a refused line */
};

/* One read(), and its result. */
ssize_t inbox_fill(struct inbox *inbox, int fd);
/*
 * The next line that is not blank, without its newline, until the next call. Once the input has
 * ended, the last line needs no newline.
 */
bool inbox_take_line(struct inbox *inbox, bool has_ended, const char **line, size_t *size);
/* The size so far of a line that is not whole yet. */
size_t inbox_partial_size(const struct inbox *inbox);
/* Drops that line, and the rest of it when that comes. */
void inbox_skip_line(struct inbox *inbox);
void inbox_deinit(struct inbox *inbox);
