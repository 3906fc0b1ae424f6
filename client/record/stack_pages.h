/*
 * The kernel's copy of a stack ends at the first page that was never touched, as in a large unused
 * buffer, and all callers beyond it are lost. Once another process has read such a page, it is
 * mapped to the shared page of zeros. That takes no memory, and the copy goes through.
 */
#pragma once

#include <stddef.h>
#include <sys/types.h>

enum {
	MOST_FOLLOWED_PROCESSES = 256
};

struct descendants {
	pid_t pids[MOST_FOLLOWED_PROCESSES];
	size_t count;
	pid_t last_seen; /* the processes up to this number have been looked at */
};

/*
 * Reads a byte of each page of the main stack of each descendant of this process. A process
 * that may not be read is left as it is.
 */
void stack_pages_touch(struct descendants *descendants);
