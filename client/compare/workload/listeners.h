/* The sockets on which a tree of processes waits for clients, by /proc. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct listeners {
	const char **places; /* the number of each port, or the path of a Unix socket */
	size_t count;
	const char *shared_port; /* one on which a process outside the tree listens too, or NULL */
};

/* Of all the descendants of `ancestor`. A UDP socket counts if it is bound and not connected. */
struct listeners listeners_below(pid_t ancestor);
