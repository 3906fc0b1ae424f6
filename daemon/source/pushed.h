/*
 * Texts that git holds safely, so that the store need not. A commit that is only local is not safe:
 * a rebase or the removal of the folder loses it.
 */
#pragma once

#include "source/text.h"

/* Remembers the repositories that it has opened. For one thread. */
struct pushed_files;

struct pushed_files *pushed_files_create(struct pool *pool);
/* "BLOB COMMIT", if a commit that the remote has holds this text at this path; else NULL. */
const char *pushed_reference(struct pushed_files *files, const char *path,
			     const struct source_text *text);
/* The text of a reference, from the repository that `path` lies in; NULL if that lacks it. */
const struct source_text *pushed_text(struct pool *pool, const char *reference, const char *path);
