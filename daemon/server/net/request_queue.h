/* One client's requests, from their arrival to their replies. On the loop thread. */
#pragma once

#include <sys/queue.h>

#include "server/net/outbox.h"
#include "server/rpc/request.h"

TAILQ_HEAD(flight_list, flight);

struct flights {
	struct client *client;
	struct outbox *outbox;
	/* Called when a worker has added to the outbox. It may free all this once count is 0. */
	void (*on_news)(struct client *client);
	struct flight_list waiting, running;
	struct flight *being_parsed; /* by a worker */
	size_t count, running_count;
	size_t bytes; /* that the requests take */
};

void flights_init(struct flights *flights, struct client *client, struct outbox *outbox,
		  void (*on_news)(struct client *client));
/*
 * Answers the line at once, or queues it. A `refusal` becomes its answer, and is taken over. While
 * being_parsed is set, the line must stay, and no other is admitted.
 */
void flights_admit(struct flights *flights, const char *line, size_t size, struct error *refusal);
/* Hands the waiting requests to workers, as far as the limits allow. */
void flights_launch(struct flights *flights);
/* NULL means every id. False if there is no such request. */
bool flights_cancel(struct flights *flights, const char *id);
