/* Calls to the daemon, over one connection that is made, and the daemon started, on first use. */
#pragma once

#include "client/base/json.h"

/* Takes the value of --socket, or NULL. */
void rpc_use_socket(const char *option);

/* Returns the whole reply, which has `result` or `error`. `params` may be NULL. */
cJSON *rpc_exchange(const char *method, const cJSON *params);
/*
 * The same for a method that answers in pages: joins them over the result's member `list`, from
 * the `offset` of `params` and up to its `limit`, if any. `list` is NULL if there are no pages.
 * Shows progress, so the method must take the parameter `progress`.
 */
cJSON *rpc_exchange_pages(const char *method, const cJSON *params, const char *list);
/* Prints a reply's warnings and returns its result. An error ends the program. */
cJSON *rpc_result(const cJSON *reply);
/* rpc_result of rpc_exchange. */
cJSON *rpc_call(const char *method, const cJSON *params);

/* Waits for notifications of this method, and takes all that have come. False if output closed. */
bool rpc_await(const char *method);
/* For tidying up at exit: asks only if already connected, and heeds no failure. */
void rpc_tell(const char *method, const cJSON *params);
/* Closes the connection. The next call makes another. */
void rpc_disconnect(void);
/* Stops the daemon and waits until it has gone. False if none was running. */
bool rpc_stop_daemon(void);
