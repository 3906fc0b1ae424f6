/*
 * Where the daemon's socket is, and whether it can be trusted. A function that returns false has
 * put the cause and the mend in `problem`.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <sys/un.h>

enum {
	SOCKET_PATH_MAX_LENGTH = sizeof(((struct sockaddr_un *)0)->sun_path) - 1
};

struct socket_path {
	struct sockaddr_un address; /* sun_path is the absolute path, with its NUL */
	/* The daemon holds flock(LOCK_EX) on this file for life. Nobody removes it. */
	char lock[SOCKET_PATH_MAX_LENGTH + sizeof(".lock")];
	bool is_default; /* the user did not choose it, so its folder must be private */
	char problem[512];
};

/*
 * `option` is the value of --socket, or NULL. Then come $PERFQ_SOCKET,
 * $XDG_RUNTIME_DIR/perfq/socket and /tmp/perfq-UID/socket. Creates nothing.
 */
bool socket_path_choose(struct socket_path *path, const char *option);
/*
 * Refuses a folder or a socket that another user owns or could replace. What does not exist
 * passes. Call it before connecting.
 */
bool socket_path_check(struct socket_path *path);
/* Creates the socket's folder, for its owner alone, if it is missing. Then checks. */
bool socket_path_prepare(struct socket_path *path);

/* Whether this user runs the other end of a connection. *peer is (uid_t)-1 if that is unknown. */
bool socket_peer_is_self(int fd, uid_t *peer);
