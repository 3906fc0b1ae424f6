/* Subscriptions: loads a recording when it is finished or replaced, and tells the subscriber. */
#pragma once

#include "server/net/client.h"
#include "server/rpc/method.h"

/* All on the loop thread; this one under a guard. */
struct error *watch_begin(struct client *client, const struct load_request *requests, size_t count,
			  uint32_t *subscription);
/* False if the client has no such subscription. */
bool watch_end(const struct client *client, uint32_t subscription);
void watch_end_all(const struct client *client);
bool watch_has_subscriber(const struct client *client);
