/* The JIT maps and jitdumps that the recorded processes wrote. */
#pragma once

#include "perfdata/writer.h"
#include "profile/claims.h"

/* Copies them into a note of the recording. */
void runtime_files_keep(struct pool *pool, const struct profile *profile, struct claims *claims,
			struct file_writer *writer);
/* Removes those of the processes that the command began, and that have ended. */
void runtime_files_remove(struct pool *pool, const struct profile *profile, struct claims *claims);
