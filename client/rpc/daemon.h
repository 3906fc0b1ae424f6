/* Finding the daemon, starting it, and waiting for it to go. A failure ends the program. */
#pragma once

#include "proto/socket_path.h"

/* A connected socket, or -1 if no daemon listens. */
int daemon_connect(struct socket_path *path);
int daemon_connect_or_start(struct socket_path *path);
/* Whether a daemon holds the lock, listening or not. */
bool daemon_is_alive(const struct socket_path *path);
/* Returns once the lock is free, or the daemon of this process id has gone. 0: any daemon. */
void daemon_await_exit(const struct socket_path *path, pid_t pid);
