/* The JSON-RPC 2.0 messages that the client sends when it is a server itself. */
#pragma once

#include "client/base/json.h"

enum json_rpc_error {
	JSON_RPC_PARSE_ERROR = -32700,
	JSON_RPC_INVALID_REQUEST = -32600,
	JSON_RPC_METHOD_NOT_FOUND = -32601,
	JSON_RPC_INVALID_PARAMS = -32602,
};

/* Each returns one line, without its end. `id` is NULL if the request had none that can be read. */
const char *json_rpc_result(const cJSON *id, cJSON *result);
/* `data` can be NULL. */
const char *json_rpc_error(const cJSON *id, int code, const char *message, cJSON *data);
const char *json_rpc_notification(const char *method, cJSON *params);
/* A request without parameters. */
const char *json_rpc_request(unsigned id, const char *method);
