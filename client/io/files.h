/* Paths and files on the user's side. A failure ends the program. */
#pragma once

#include <stdio.h>

#include "base/common.h"

/*
 * Makes a path absolute against the working folder. Symbolic links are not resolved, so that
 * `watch` follows a link that is later pointed elsewhere.
 */
const char *path_absolute(const char *path);
/* Changes the working folder. False on failure. */
bool path_enter_folder(const char *folder);
/* Ends with a slash. NULL if it is gone. */
const char *working_folder(void);
/* A path for display: relative if it lies under the working folder. */
const char *path_shown(const char *path);
/* The whole file; "-" is standard input. */
char *file_read_text(const char *path);
/* False on failure, with errno set. */
bool file_write_all(int fd, const void *bytes, size_t length);
/* Replaces a file through a rename, so that a failure leaves the old one intact. */
void file_replace(const char *path, const void *bytes, size_t length);
/* Likewise, with all that has been written to a temporary file. */
void file_replace_from(const char *path, FILE *stream);
