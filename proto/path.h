/* What both programs must read alike in a path. */
#pragma once

#include <stddef.h>

/* The rest of `path` after `folder` and its slash, which is "" for the folder itself; or NULL. */
const char *path_below(const char *path, const char *folder);
/* Replaces each %XX of a URL's path, in place. Returns the new length, which can include a NUL. */
size_t path_unescape(char *path);
