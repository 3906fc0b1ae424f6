/* One client's requests, from their arrival to their replies. On the loop thread. */
#pragma once

#include <sys/queue.h>

#include "server/net/outbox.h"
#include "server/rpc/request.h"

TAILQ_HEAD(queued_list, queued_request);

struct request_queue {
	struct client *client;
	struct outbox *outbox;
	/*
	 * Called when a worker has added to the outbox. If no request is left, it may free the
	 * queue.
	 */
	void (*on_news)(struct client *client);
	struct queued_list waiting, running;
	/* The request whose line a worker is parsing, or NULL. */
	struct queued_request *being_parsed;
	size_t count, running_count;
	/* The memory that the queued requests take. */
	size_t bytes;
};

void request_queue_init(struct request_queue *queue, struct client *client, struct outbox *outbox,
			void (*on_news)(struct client *client));
/*
 * Answers the line at once, or queues it. A `refusal` becomes its answer, and is taken over. While
 * being_parsed is set, the line must stay, and no other is admitted.
 */
void request_queue_admit(struct request_queue *queue, const char *line, size_t size,
			 struct error *refusal);
/* Hands the waiting requests to workers, as far as the limits allow. */
void request_queue_launch(struct request_queue *queue);
/* NULL means every id. False if there is no such request. */
bool request_queue_cancel(struct request_queue *queue, const char *id);
