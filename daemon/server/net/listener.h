/* The daemon's socket, and the lock that gives it the right to that path. */
#pragma once

#include "base/file.h"
#include "proto/socket_path.h"

struct listener {
	struct socket_path path;
	int fd, lock_fd;
	bool is_inherited; /* from the service manager, whose socket it stays */
	struct file_identity bound;
};

/*
 * Takes the lock and listens. `option` is the value of --socket or NULL, and `inherited` a
 * listening socket or -1. If another daemon has the path, it sets *is_taken with the error.
 */
struct error *listener_open(struct listener *listener, const char *option, int inherited,
			    bool *is_taken);
/* Whether the path still leads to this socket. Cleaners of /tmp remove sockets. */
bool listener_is_reachable(const struct listener *listener);
/* Listens anew, on another descriptor, if the path is free and the lock is still this daemon's. */
struct error *listener_restore(struct listener *listener);
/* Removes the socket. The lock is held until the process ends. */
void listener_close(struct listener *listener);

/* Creates or opens a file beside the socket, unless somebody else has put something there. */
struct error *listener_open_own_file(const char *path, int flags, int *out);
