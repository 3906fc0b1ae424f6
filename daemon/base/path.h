/* Source paths, compared by whole components. */
#pragma once

#include "base/pool.h"
#include "proto/path.h"

size_t path_component_count(const char *path);
/* How many components the two have in common at their ends. */
size_t path_shared_suffix(const char *a, const char *b);
char *path_join(struct pool *pool, const char *folder, const char *rest);
/* Drops `.`, `..` and doubled slashes, in place. A relative path keeps its leading `..`. */
char *path_tidy(char *path);
/* Whether it lies where compilers, system libraries and package managers keep their files. */
bool path_is_of_system(const char *path);
