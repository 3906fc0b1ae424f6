/* One line for a client: a reply or a notification. Any thread can make one. */
#pragma once

#include "base/error.h"
#include "server/rpc/json_writer.h"

/* A zeroed one is no message. */
struct message {
	char *bytes; /* with the newline */
	size_t size;
	struct pool *pool; /* owns the bytes; if NULL, they are from malloc */
};

/*
 * Makes a JSON-RPC message whose other members `write` writes, under a guard. After an error there
 * is no message.
 */
struct error *message_compose(struct error *(*write)(struct json_writer *json, void *context),
			      void *context, struct message *out);
/* `id` is JSON text, and `parameter` can be NULL. Works even when the memory budget is spent. */
struct message message_of_error(const char *id, const struct error *error, const char *parameter);
void message_free(struct message *message);
