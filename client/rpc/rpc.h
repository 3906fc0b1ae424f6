/*
 * Calls that wait for their reply, for one-shot commands. They share one connection, which is made
 * on first use, and end the program if the daemon cannot be reached. A command that lives long uses
 * connection.h.
 */
#pragma once

#include "client/base/json.h"

/* Takes the value of --socket, or NULL. */
void rpc_use_socket(const char *option);
/* Returns that value, for connection_create. */
const char *rpc_socket_option(void);

/* Returns the whole reply, which has `result` or `error`. `params` may be NULL. */
cJSON *rpc_exchange(const char *method, const cJSON *params);
/*
 * The same for a method that answers in pages: joins them over the result's member `list`, from
 * the `offset` of `params` and up to its `limit`, if any. `list` is NULL if there are no pages.
 * Shows progress, so the method must take the parameter `progress`.
 */
cJSON *rpc_exchange_pages(const char *method, const cJSON *params, const char *list);
/* Words the error of a reply for the user, with the mend if the daemon is too old. */
const char *rpc_error_message(const cJSON *reply);
/* Prints a reply's warnings and returns its result. An error ends the program. */
cJSON *rpc_result(const cJSON *reply);
/* Asks, prints the warnings and returns the result. An error ends the program. */
cJSON *rpc_call(const char *method, const cJSON *params);

/* For tidying up at exit: asks only if already connected, and ignores any failure. */
void rpc_tell(const char *method, const cJSON *params);
/* Stops the daemon and waits until it has gone. False if none was running. */
bool rpc_stop_daemon(void);
