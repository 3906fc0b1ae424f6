/* Recordings that only this process can read: standard input, and the shell's <(...). */
#pragma once

#include <stdbool.h>

bool spool_is_needed(const char *operand);
/* Copies the recording to a private file, which is removed at exit. Returns that file's path. */
const char *spool(const char *operand);
/* What the user called a file that `spool` made; NULL for any other. */
const char *spool_origin(const char *path);
/* Replaces the paths of private copies in a daemon's message with the user's names for them. */
const char *spool_reword(const char *message);
