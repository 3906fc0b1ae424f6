#include "server/rpc/request.h"

#include "base/utf8.h"
#include "query/memo.h"
#include "query/query.h"
#include "server/process/limits.h"
#include "server/rpc/params.h"
#include "server/rpc/schema.h"
#include "server/work/oom_retry.h"

static atomic_bool shutting_down;

void request_blame_shutdown(void)
{
	shutting_down = true;
}

char *request_id_text(const cJSON *id)
{
	if (cJSON_IsNull(id))
		return strdup("null");
	if (!id || !id->valuestring)
		return NULL;
	if (cJSON_IsNumber(id))
		return strdup(id->valuestring);
	size_t length = strlen(id->valuestring);

	if (length > MAX_ID_LENGTH || !utf8_is_valid(id->valuestring, length))
		return NULL;
	return cJSON_PrintUnformatted(id);
}

static struct error *check_envelope(const struct request *request)
{
	const cJSON *root = request->document.root;

	if (cJSON_IsArray(root))
		return error_new(ERROR_INVALID_REQUEST,
				 "batches are not supported; send each request on its own line, "
				 "without waiting for the replies");
	if (!cJSON_IsObject(root))
		return error_new(ERROR_INVALID_REQUEST, "a request must be a JSON object");
	if (params_get(root, "id") && !request->id)
		return error_new(ERROR_INVALID_REQUEST,
				 "'id' must be a number, or a UTF-8 string of at most %d bytes",
				 MAX_ID_LENGTH);
	if (!same_text(params_string(root, "jsonrpc", NULL), "2.0"))
		return error_new(ERROR_INVALID_REQUEST, "a request must have \"jsonrpc\":\"2.0\"");
	if (!params_string(root, "method", NULL))
		return error_new(ERROR_INVALID_REQUEST, "a request must have a string 'method'");
	for (const cJSON *member = root->child; member; member = member->next) {
		const char *key = member->string;

		if (!same_text(key, "jsonrpc") && !same_text(key, "id") &&
		    !same_text(key, "method") && !same_text(key, "params"))
			return error_new(
				ERROR_INVALID_REQUEST,
				"a request has no member '%.100s'; parameters go in 'params'", key);
	}
	return NULL;
}

static struct error *find_method(const char *name, const struct method **out)
{
	size_t count;
	const struct method *const *table = method_table(&count);

	for (size_t i = 0; i < count; i++) {
		if (same_text(table[i]->name, name)) {
			*out = table[i];
			return NULL;
		}
	}
	return error_new(ERROR_UNKNOWN_METHOD, "unknown method '%.100s'; 'hello' lists the methods",
			 name);
}

/* Some encoders, such as Lua's, cannot tell an empty object from an empty array. */
static const cJSON *params_of(const cJSON *root)
{
	static const cJSON none = {.type = cJSON_Object};
	const cJSON *params = params_get(root, "params");

	if (!params || cJSON_IsNull(params) || (cJSON_IsArray(params) && !params->child))
		return &none;
	return params;
}

void request_init(struct request *request, const char *line, size_t size)
{
	schema_init();
	*request = (struct request){0};
	request->refusal = json_read(line, size, &request->document);
	const cJSON *root = request->document.root;

	if (cJSON_IsObject(root))
		request->id = request_id_text(params_get(root, "id"));
	if (!request->refusal)
		request->refusal = check_envelope(request);
	if (request->refusal) {
		/* Only a well-formed request can be a notification. */
		request->id = request->id ? request->id : strdup("null");
		return;
	}
	request->params = params_of(root);
	request->refusal = find_method(params_string(root, "method", ""), &request->method);
}

void request_deinit(struct request *request)
{
	cJSON_Delete(request->document.root);
	error_free(request->refusal);
	free(request->id);
}

static void write_warnings(struct json_writer *json, const struct warnings *warnings)
{
	const char *code = NULL;
	double code_share = 0;

	json_array(json, "warnings");
	vec_each (warning, &warnings->list) {
		if (warning->recording && !same_text(warning->code, code)) {
			code = warning->code;
			code_share = warnings_code_share(warnings, code);
		}
		json_object(json, NULL);
		json_string(json, "code", warning->code);
		json_string(json, "message", warning->message);
		if (warning->recording) {
			json_real(json, "share", warning->share);
			json_real(json, "code_share", code_share);
		}
		if (warning->is_minor)
			json_bool(json, "minor", true);
		json_end_object(json);
	}
	json_end_array(json);
}

static struct error *run_method(void *argument)
{
	struct call *call = argument;
	struct request *request = call->request;

	job_poll();
	TRY(schema_check(schema_of_params(request->method->name), call->params,
			 &request->unknown_parameter));
	call->warnings.pool = call->pool = pool_create(NULL);
	memo_begin_request(call->pool);
	TRY(request->method->handle(call));
	if (call->query)
		TRY(query_check_binaries(call->query));
	write_warnings(call->result, &call->warnings);
	return NULL;
}

static struct error *write_result(struct json_writer *json, void *context)
{
	struct request *request = context;
	struct call call = {.params = request->params, .result = json, .request = request};

	json_raw(json, "id", request->id ? request->id : "null");
	json_object(json, "result");
	struct error *error = job_run(&request->job, run_method, &call);

	pool_destroy(call.pool);
	TRY(error);
	json_end_object(json);
	return NULL;
}

struct request_attempt {
	struct request *request;
	struct message *reply;
};

static struct error *attempt_reply(void *argument)
{
	struct request_attempt *attempt = argument;

	return message_compose(write_result, attempt->request, attempt->reply);
}

static struct error *make_reply(struct request *request, struct message *out)
{
	struct request_attempt attempt = {request, out};

	if (request->refusal)
		return TAKE(request->refusal);
	/* These two are answered on the loop thread, which must not wait. */
	if (request->method->is_immediate || request->job.cancelled)
		return attempt_reply(&attempt);
	return oom_retry(&request->job, attempt_reply, &attempt);
}

struct message request_answer(struct request *request)
{
	struct message reply = {0};
	struct error *error = make_reply(request, &reply);

	if (error && error->kind == ERROR_CANCELLED && shutting_down) {
		error_free(error);
		error = error_new(ERROR_SHUTTING_DOWN, "the daemon is shutting down; ask again");
	}
	if (!request->id)
		message_free(&reply);
	else if (error)
		reply = message_of_error(request->id, error, request->unknown_parameter);
	error_free(error);
	return reply;
}
