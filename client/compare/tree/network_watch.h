/* Tells whether a build uses the network. What it gets there can change while its files do not. */
#pragma once

#include <stdbool.h>

struct network_watch {
	long long connections; /* how many the whole machine had begun at the last look */
};

struct network_watch network_watch_begin(void);
/*
 * Whether a descendant of this process has a TCP socket. It looks only if the machine has begun a
 * connection since the last call, so it must be called before that connection ends.
 */
bool network_watch_sees_use(struct network_watch *watch);
