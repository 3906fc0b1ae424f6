/* The messages that a client has not read yet. On the loop thread. */
#pragma once

#include "server/rpc/message.h"

struct outbox {
	struct evbuffer *bytes;
	int64_t moved_ms; /* when it was last empty, or the client last took something */
	bool is_broken;	  /* something could not be kept or sent */
};

void outbox_init(struct outbox *outbox);
void outbox_deinit(struct outbox *outbox);
/* Takes the message over. */
void outbox_add(struct outbox *outbox, struct message message);
/* Writes what the socket takes without waiting. */
void outbox_flush(struct outbox *outbox, int fd);

size_t outbox_size(const struct outbox *outbox);
/* Whether the client should read before it gets more. */
bool outbox_is_full(const struct outbox *outbox);
/* Whether it is full, and the client has taken nothing for too long. */
bool outbox_is_stalled(const struct outbox *outbox);
