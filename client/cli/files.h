/* Paths and files on the user's side. A failure ends the program. */
#pragma once

#include "base/common.h"

/* Resolved where the user stands. Links stay, so that `watch` follows one that is pointed anew. */
const char *path_absolute(const char *path);
/* For showing: relative, if it lies under the working folder. */
const char *path_shown(const char *path);
/* The whole file; "-" is standard input. */
char *file_read_text(const char *path);
/* False on failure, with errno set. */
bool file_write_all(int fd, const void *bytes, size_t length);
/* Writes a file, so that a failure leaves what was there. */
void file_replace(const char *path, const void *bytes, size_t length);
