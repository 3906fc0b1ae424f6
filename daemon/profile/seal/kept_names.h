/* What a sealed recording carries so that its code can be named after a reboot, or elsewhere. */
#pragma once

#include "perfdata/writer.h"
#include "profile/claims.h"

/* Adds the kernel's names from the list at `kallsyms`, the vdso, and build-ids that perf left out.
 */
void kept_names_add(struct pool *pool, const struct profile *profile, struct claims *claims,
		    const char *kallsyms, struct file_writer *writer);
