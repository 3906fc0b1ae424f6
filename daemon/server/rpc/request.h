/* Turns a line from a client into its reply. It needs no socket and no event loop. */
#pragma once

#include "base/job.h"
#include "server/rpc/json_reader.h"
#include "server/rpc/message.h"
#include "server/rpc/method.h"

struct client;
struct subscription;

struct request {
	struct json_document document;
	char *id; /* as JSON text; NULL for a notification, which gets no reply */
	const struct method *method;
	const cJSON *params;
	struct error *refusal; /* if set, this is the answer, and the method does not run */
	struct job job;
	struct client *client; /* NULL without a socket */
	/* Made by `watch` on a worker. The loop thread starts it as it sends the reply. */
	struct subscription *subscription;
	const char *unknown_parameter;
};

/* Any thread. A line that is no valid request gives one with a refusal. */
void request_init(struct request *request, const char *line, size_t size);
void request_deinit(struct request *request);
/* Any thread. Runs the method, and returns the reply, if one is due. */
struct message request_answer(struct request *request);

/* The text of an id, for the caller to free. NULL if the value cannot be an id. */
char *request_id_text(const cJSON *id);
/* From now on, a request that is cancelled says that the daemon is stopping. */
void request_blame_shutdown(void);
