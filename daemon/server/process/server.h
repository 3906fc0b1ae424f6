/* The daemon's life: accepting clients, tidying when idle, and stopping. On the loop thread. */
#pragma once

#include "server/net/listener.h"

/* `idle_timeout_ms` is 0 for a daemon that stays. */
struct error *server_start(struct listener *listener, int64_t idle_timeout_ms);
/* Returns when the daemon has stopped. False if some thread is still at work. */
bool server_run(void);
/* Lets what is in flight finish for a moment, and cancels the rest. */
void server_stop(const char *reason);
/* A client has come, gone or been served. */
void server_note_activity(void);

/* Any thread. NULL and 0 if the server was never started. */
const char *server_socket(void);
double server_uptime(void);
