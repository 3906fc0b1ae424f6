/* The Language Server Protocol's messages, on standard input and output. Nothing here blocks. */
#pragma once

#include <poll.h>

#include "client/rpc/json_rpc.h"

/* This protocol's own errors, beside those of json_rpc.h. */
enum {
	LSP_NOT_INITIALIZED = -32002,
	LSP_CANCELLED = -32800,
	LSP_CONTENT_MODIFIED = -32801,
	LSP_REQUEST_FAILED = -32803,
};

enum {
	TRANSPORT_DESCRIPTORS = 2
};

/* Says what to poll for. */
void transport_prepare_poll(struct pollfd states[TRANSPORT_DESCRIPTORS]);
/* Reads and writes what the poll allows. False once the editor has closed either stream. */
bool transport_transfer(const struct pollfd states[TRANSPORT_DESCRIPTORS]);
/*
 * The next whole message, parsed into the current arena, or NULL. Bytes that are no JSON object are
 * answered with an error here, and skipped.
 */
cJSON *transport_receive(void);
/* Waits until all that is queued has been written, or cannot be. */
void transport_drain(void);

void transport_reply(const cJSON *id, cJSON *result);
/* `id` is NULL if the message had none that can be read. */
void transport_refuse(const cJSON *id, int code, const char *message);
void transport_notify(const char *method, cJSON *params);
/* Sends a request without parameters, whose answer does not matter. */
void transport_request(const char *method);
