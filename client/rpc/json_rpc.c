#include "client/rpc/json_rpc.h"

#include "client/io/json_print.h"

static const char *message_of(const char *name, cJSON *value, const char *other_name,
			      cJSON *other_value)
{
	cJSON *message = cJSON_CreateObject();

	json_set(message, name, value);
	json_set(message, other_name, other_value);
	json_set_text(message, "jsonrpc", "2.0");
	return json_one_line(message);
}

static cJSON *copy_id(const cJSON *id)
{
	return cJSON_IsNumber(id) || cJSON_IsString(id) ? cJSON_Duplicate(id, false)
							: cJSON_CreateNull();
}

const char *json_rpc_result(const cJSON *id, cJSON *result)
{
	return message_of("id", copy_id(id), "result", result);
}

const char *json_rpc_error(const cJSON *id, int code, const char *message, cJSON *data)
{
	cJSON *error = cJSON_CreateObject();

	json_set_number(error, "code", code);
	json_set_text(error, "message", message);
	if (data)
		json_set(error, "data", data);
	return message_of("id", copy_id(id), "error", error);
}

const char *json_rpc_notification(const char *method, cJSON *params)
{
	return message_of("method", cJSON_CreateString(method), "params", params);
}

const char *json_rpc_request(unsigned id, const char *method)
{
	return message_of("id", cJSON_CreateNumber(id), "method", cJSON_CreateString(method));
}
