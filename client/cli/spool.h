/* Recordings that only this process can read: standard input, and the shell's <(...). */
#pragma once

#include <stdbool.h>

bool spool_is_needed(const char *operand);
/* Copies it to a private file, which is unloaded and removed at exit. Returns that file's path. */
const char *spool(const char *operand);
/* What the user called a file that `spool` made; NULL for any other. */
const char *spool_origin(const char *path);
/* A message of the daemon's, with such files called as the user knows them. */
const char *spool_reword(const char *message);
