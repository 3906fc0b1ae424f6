/*
 * A connection to the daemon that can be kept for hours. It has any number of requests in flight,
 * never waits for a reply, and never ends the program. One turn of a caller's loop is:
 *
 *	connection_poll(connection, &keyboard, 1, -1);
 *	for (;;) {
 *		SCRATCH_ARENA();
 *		const cJSON *message = connection_receive(connection);
 *
 *		if (!message)
 *			break;
 *		...
 *	}
 *
 * Each request that is not cancelled gets exactly one reply. If the daemon cannot give it, the
 * reply is an error of one of the two kinds below, so callers have one path for all failures.
 */
#pragma once

#include <poll.h>

#include "client/base/json.h"

/* The kind of error when no daemon could be reached or started. */
#define KIND_NO_DAEMON "no-daemon"
/*
 * The kind of error when the connection ended before the reply came; `data.unsent` is true if the
 * daemon cannot have read the request. A notification with this method follows those replies. The
 * subscriptions of `watch` have then ended, and the next request connects again.
 */
#define KIND_DISCONNECTED "disconnected"

struct connection;

/* `socket_option` is the value of --socket, or NULL, and must outlive the connection. */
struct connection *connection_create(const char *socket_option);
/* The daemon cancels what is still in flight. */
void connection_destroy(struct connection *connection);
/* Takes over a socket that is connected already. */
void connection_adopt(struct connection *connection, int fd);
bool connection_is_open(const struct connection *connection);
/* Whether the daemon at the other end is an older build than the one that would be started now. */
bool connection_daemon_is_outdated(const struct connection *connection);
#define OUTDATED_DAEMON                                                                           \
	"the running daemon is older than this perfq, so its answers may lack the latest fixes; " \
	"end it with 'perfq stop' [old-daemon]"

/*
 * Returns the request's id, which is never 0. `params` may be NULL, and is not kept. If there is no
 * connection, this makes one, and waits for the daemon to start if none is running.
 */
unsigned connection_send(struct connection *connection, const char *method, const cJSON *params);
/* The request's reply is never delivered. 0 and the ids of answered requests are ignored. */
void connection_cancel(struct connection *connection, unsigned id);

/*
 * Does the connection's reading and writing, and polls the caller's descriptors too. Returns as
 * poll(2) does: on any activity, on a signal, or after `milliseconds` (-1 for no limit). It does
 * not wait if a message is ready.
 */
void connection_poll(struct connection *connection, struct pollfd *others, size_t count,
		     int milliseconds);
/* The next reply or notification, parsed into the current arena. NULL if none is ready. */
cJSON *connection_receive(struct connection *connection);

/* The id of the request that a message answers; 0 for a notification. */
unsigned message_id(const cJSON *message);
bool message_is_notification(const cJSON *message, const char *method);
/* The `data.kind` of a reply's error; NULL if the reply has no error. */
const char *message_error_kind(const cJSON *message);
