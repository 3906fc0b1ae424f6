/*
 * Connects to the daemon, starts it, and waits for it to exit. A function that returns text returns
 * NULL on success, and otherwise the cause and the mend.
 */
#pragma once

#include "proto/socket_path.h"

/* Sets *fd to a connected socket, or to -1 if no daemon listens, which is no failure. */
const char *daemon_connect(struct socket_path *path, int *fd);
const char *daemon_connect_or_start(struct socket_path *path, int *fd);
/* Whether the peer of this socket runs an older perfqd than the one that we would start. */
bool daemon_is_outdated(int fd);
/* Whether a daemon holds the lock, listening or not. */
bool daemon_is_alive(const struct socket_path *path);
/* Returns once the lock is free, or the daemon of this process id has gone. 0: any daemon. */
const char *daemon_await_exit(const struct socket_path *path, pid_t pid);
/* The path of perfqd. A bare name means a search of PATH. */
const char *daemon_program(void);
