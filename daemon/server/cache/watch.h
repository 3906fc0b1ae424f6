/* Subscriptions: loads a recording when it is finished or replaced, and tells the subscriber. */
#pragma once

#include "server/net/client.h"
#include "server/rpc/method.h"

struct subscription;

/* On a worker, because it touches the files. The result must be given to watch_begin(). */
struct error *watch_prepare(const struct call *call, const struct load_request *requests,
			    size_t count, struct subscription **out);
uint32_t watch_number(const struct subscription *subscription);

/* The rest is for the loop thread, and touches no file. */

/* Takes the subscription over. */
void watch_begin(struct client *client, struct subscription *subscription);
/* False if the client has no such subscription. */
bool watch_end(const struct client *client, uint32_t subscription);
void watch_end_all(const struct client *client);
bool watch_has_subscriber(const struct client *client);
