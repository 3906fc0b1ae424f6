/* Opens repositories, in a way that the libgit2 at hand can bear many times over. Any thread. */
#pragma once

#include "base/pool.h"

struct git_repository;

/* Returns libgit2's status. The repository is the caller's alone until `pool` goes. */
int git_handle_open(struct pool *pool, const char *root, struct git_repository **out);
